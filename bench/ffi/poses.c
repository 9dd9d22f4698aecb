/* Reads the poses of 10,000 bodies 1,000 times for each line of input, and prints the milliseconds of one read. */
#include <ridge.h>
#include <stdio.h>
#include <time.h>

enum { BODIES = 10000, READS = 1000 };
static RidgeBody bodies[BODIES];
static float poses[7 * BODIES];

int main(void) {
    Ridge *ridge = ridge_create();
    RidgeMotion motion = RIDGE_MOTION_DEFAULT;
    for (int at = 0; at < BODIES; at++) {
        motion.pose.translation.x = at;
        if (!ridge_create_body(ridge, NULL, &motion, &bodies[at])) return 1;
    }
    while (getchar() != EOF) {
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        for (int read = 0; read < READS; read++)
            if (!ridge_read_poses(ridge, bodies, BODIES, poses, 7 * BODIES)) return 1;
        clock_gettime(CLOCK_MONOTONIC, &end);
        printf("%f\n", ((end.tv_sec - start.tv_sec) * 1e3 + (end.tv_nsec - start.tv_nsec) / 1e6) / READS);
        fflush(stdout);
    }
    ridge_destroy(ridge);
}
