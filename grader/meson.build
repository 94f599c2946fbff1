subdir('support')
subdir('sim')
subdir('judge')
subdir('cli')
