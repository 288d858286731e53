// mpicc all_reduce.c && allot run --launcher mpi --ranks 4 -d gpu --isolate-ranks -- ./a.out
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char** arguments) {
  int rank = 0;
  int size = 0;
  int total = 0;
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Allreduce(&rank, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  printf("rank %d of %d on %s with device %s: the sum is %d\n", rank, size, getenv("ALLOT_NODE"),
         getenv("CUDA_VISIBLE_DEVICES"), total);
  return MPI_Finalize();
}
