# For actionlint, which checks action.yml when a workflow uses it.
on: push
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: ./
        with:
          run: make test
