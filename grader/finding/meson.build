finding_lib = static_library('finding', 'finding.cpp', dependencies: support)
finding = declare_dependency(link_with: finding_lib, dependencies: support)
