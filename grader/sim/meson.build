finding_lib = static_library('finding', 'finding.cpp', include_directories: includes)
finding = declare_dependency(link_with: finding_lib, include_directories: includes)
subdir('ptx')
subdir('checks')
subdir('exec')
if build_tests
  subdir('conformance')
endif
subdir('model')
subdir('device')
