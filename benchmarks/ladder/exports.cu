// Compiled after a solution, to give its entry points names that dlsym can find.
extern "C" {
#ifdef ENTRY_POINT
auto* ladder_entry_point = &ENTRY_POINT;
#endif
#ifdef LAB_01
auto* ladder_init = &matmul_init;
auto* ladder_cleanup = &matmul_cleanup;
#endif
}
