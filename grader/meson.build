subdir('support')
subdir('sim')
