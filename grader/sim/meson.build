subdir('ir')
subdir('ptx')
subdir('memory')
subdir('checks')
subdir('engine')
if build_tests
  subdir('conformance')
endif
subdir('model')
subdir('device')
