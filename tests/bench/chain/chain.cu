// A program of 20 genes that builds and runs quickly, for benchmarks over many candidates.
#include <stdio.h>

__global__ void follow_chain(float *values)
{
    const double step0 = sqrt(values[threadIdx.x] + 1.5);
    const double step1 = sqrt(step0 + 2.5);
    const double step2 = sqrt(step1 + 3.5);
    const double step3 = sqrt(step2 + 4.5);
    const double step4 = sqrt(step3 + 5.5);
    const double step5 = sqrt(step4 + 6.5);
    const double step6 = sqrt(step5 + 7.5);
    const double step7 = sqrt(step6 + 8.5);
    const double step8 = sqrt(step7 + 9.5);
    const double step9 = sqrt(step8 + 10.5);
    values[threadIdx.x] = step9;
}

int main()
{
    float *values, result;
    cudaMalloc(&values, 32 * sizeof(float));
    cudaMemset(values, 0, 32 * sizeof(float));
    follow_chain<<<1, 32>>>(values);
    cudaMemcpy(&result, values, sizeof result, cudaMemcpyDeviceToHost);
    printf("%.9g\n", result);
    return cudaFree(values);
}
