subdir('ir')
subdir('ptx')
subdir('checks')
subdir('engine')
if build_tests
  subdir('conformance')
endif
subdir('model')
subdir('device')
