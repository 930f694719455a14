find_package(MPI 3 REQUIRED COMPONENTS C)
add_library(ampt::mpi INTERFACE IMPORTED)
target_link_libraries(ampt::mpi INTERFACE MPI::MPI_C)
