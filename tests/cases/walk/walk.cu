// Charged particles scatter by small angles in a gas, and turn in a magnetic field between collisions.
// Each collision takes energy in proportion to 1 - cos(angle), which an approximate cosine gets wrong.
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int WALKERS = 1 << 17, COLLISIONS = 1000;
constexpr float PI = 3.14159265f, MEAN_ANGLE = 0.002f, TURN = 0.01f;

// In (0, 1).
__device__ float uniform(unsigned &state)
{
    state = state * 747796405u + 2891336453u;
    const unsigned word = ((state >> ((state >> 28) + 4)) ^ state) * 277803737u;
    return ((word >> 9) + 0.5f) * 0x1p-23f;
}

__global__ void walk(unsigned seed, float *depths, float *losses)
{
    const int walker = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned state = (seed + walker) * 2654435761u;
    float pitch = 0.5f, heading = 0, x = 0, y = 0, z = 0, loss = 0;
    for (int collision = 0; collision < COLLISIONS; collision++) {
        const float path = -logf(uniform(state));
        x += path * sinf(pitch) * cosf(heading);
        y += path * sinf(pitch) * sinf(heading);
        z += path * cosf(pitch);

        const float angle = MEAN_ANGLE * sqrtf(-logf(uniform(state)));
        const float azimuth = PI * (2 * uniform(state) - 1);
        loss += 1 - cosf(angle);
        pitch += angle * cosf(azimuth);
        heading += angle * sinf(azimuth) / sinf(pitch) + TURN * path;
        if (heading > PI) heading -= 2 * PI;
    }
    depths[walker] = sqrtf(x * x + y * y + z * z);
    losses[walker] = loss;
}

static bool save(const float *device, const char *path)
{
    std::vector<float> values(WALKERS);
    FILE *file = fopen(path, "wb");
    return cudaMemcpy(values.data(), device, WALKERS * sizeof(float), cudaMemcpyDeviceToHost) == cudaSuccess &&
           fwrite(values.data(), sizeof(float), WALKERS, file) == WALKERS && fclose(file) == 0;
}

int main(int, char **argv)
{
    float *depths, *losses;
    cudaMalloc(&depths, WALKERS * sizeof(float));
    cudaMalloc(&losses, WALKERS * sizeof(float));
    walk<<<WALKERS / 256, 256>>>(atoi(argv[1]), depths, losses);
    return save(depths, "depths.f32") && save(losses, "losses.f32") ? 0 : 1;
}
