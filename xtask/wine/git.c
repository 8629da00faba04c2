/* A git that finds no repository. Claude asks one before it enters a worktree that a hook has made. */

#include <stdio.h>

int main(void) {
    fputs("fatal: not a git repository (or any of the parent directories): .git\n", stderr);
    return 128;
}
