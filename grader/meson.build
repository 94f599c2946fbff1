subdir('support')
subdir('chip')
subdir('finding')
subdir('sandbox')
subdir('sim')
subdir('submission')
subdir('build')
subdir('session')
subdir('course')
subdir('gpu')
subdir('judge')
subdir('report')
subdir('classroom')
subdir('cli')

# These run the whole program, so they come after it.
test('classroom', classroom_test, args: '--gtest_filter=-OnSlurm*', depends: product, timeout: 300)
test(
  'classroom on Slurm (needs slurm-wlm)',
  find_program('sh'),
  args: ['-c', 'test -x /usr/sbin/slurmctld || exit 77; "$0" --gtest_filter="OnSlurm*"', classroom_test],
  depends: product,
  timeout: 300,
)
