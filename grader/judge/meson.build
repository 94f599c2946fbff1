# Apart from the rest, so that reports need nothing more.
result_lib = static_library('result', 'result.cpp', dependencies: finding)
result = declare_dependency(link_with: result_lib, dependencies: finding)
