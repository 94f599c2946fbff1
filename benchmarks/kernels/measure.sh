#!/usr/bin/env bash
# On an H100 or H200: times every case, reads its counters with Nsight Compute, and prints a table
# like h100.tsv.
set -euo pipefail
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Our names for the counters, and Nsight Compute's.
columns=(
  global_load_requests=l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum
  global_load_sectors=l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum
  global_store_requests=l1tex__t_requests_pipe_lsu_mem_global_op_st.sum
  global_store_sectors=l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum
  shared_load_wavefronts=l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum
  shared_store_wavefronts=l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum
)
metrics=$(IFS=, && echo "${columns[*]#*=}")

# A header, a row of units, and then a row for each launch.
read_counters() {
  ncu --clock-control none --cache-control none --csv --page raw --print-units base \
    --metrics "$metrics" "$1" once | grep '^"' |
    awk -F '","' -v metrics="$metrics" '
      { sub(/"$/, "") }
      NR == 1 { count = split(metrics, names, ","); for (i = 1; i <= NF; ++i) column[$i] = i }
      NR > 2 {
        row = $column[names[1]]
        for (i = 2; i <= count; ++i) row = row "\t" $column[names[i]]
        gsub(/,/, "", row)
        print row
      }'
}

(IFS=$'\t' && printf 'program\tcase\tms\t%s\n' "${columns[*]%=*}")
for source in *.cu; do
  nvcc -std=c++17 -O2 -gencode=arch=compute_90a,code=sm_90a "$source" -o "$work/program"
  "$work/program" | sed "s/^/${source%.cu}\t/" >"$work/times"
  read_counters "$work/program" | paste "$work/times" -
done
