/* Every rank learns what all can see, and works out the same assignment. */
#include "cluster/placement.h"

#include "ampt/process.h"
#include "ampt/record.h"

#include <sched.h>

typedef struct {
    char *host, *lock;
    GBytes *gpus, *cores; /* an array of AmptGpu; a cpu_set_t */
} View;

static const AmptSchema view_schema =
    AMPT_SCHEMA("view", View, AMPT_FIELD(View, host, TEXT), AMPT_FIELD(View, lock, TEXT),
                AMPT_FIELD(View, gpus, BYTES), AMPT_FIELD(View, cores, BYTES));

/* The views of this node's ranks, and this rank's position among them. */
static GPtrArray *gather_neighbours(AmptCluster *cluster, const GArray *gpus, guint *position)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    sched_getaffinity(0, sizeof cores, &cores);
    g_autofree char *lock = ampt_process_scratch_path("lock");
    g_autoptr(GBytes) gpu_bytes = g_bytes_new(gpus->data, gpus->len * sizeof(AmptGpu));
    g_autoptr(GBytes) core_bytes = g_bytes_new(&cores, sizeof cores);
    const View own = {(char *)g_get_host_name(), lock, gpu_bytes, core_bytes};
    g_autoptr(GBytes) packed = ampt_record_pack(&view_schema, &own);
    g_autoptr(GPtrArray) all = ampt_cluster_exchange(cluster, packed);

    GPtrArray *neighbours = g_ptr_array_new_with_free_func(ampt_record_free);
    for (guint rank = 0; rank < all->len; rank++) {
        if (rank == ampt_cluster_rank(cluster)) *position = neighbours->len;
        View *view = ampt_record_unpack(&view_schema, all->pdata[rank]);
        if (g_str_equal(view->host, own.host))
            g_ptr_array_add(neighbours, view);
        else
            ampt_record_free(view);
    }
    return neighbours;
}

static guint count_users(const AmptGpu *chosen, guint count, const AmptGpu *gpu)
{
    guint users = 0;
    for (guint i = 0; i < count; i++) users += g_str_equal(chosen[i].uuid, gpu->uuid);
    return users;
}

/* In turn, each rank takes the least used of the GPUs that it can see. */
static void share_gpus(const GPtrArray *neighbours, guint position, AmptPlacement *placement)
{
    g_autofree AmptGpu *chosen = g_new0(AmptGpu, neighbours->len);
    for (guint i = 0; i < neighbours->len; i++) {
        gsize size;
        const AmptGpu *visible = g_bytes_get_data(((const View *)neighbours->pdata[i])->gpus, &size);
        for (guint j = 0; j < size / sizeof *visible; j++)
            if (j == 0 || count_users(chosen, i, &visible[j]) < count_users(chosen, i, &chosen[i]))
                chosen[i] = visible[j];
    }
    placement->gpu = chosen[position];
    placement->gpu_ranks = count_users(chosen, neighbours->len, &placement->gpu);
}

static void share_cores(const GPtrArray *neighbours, guint position, AmptPlacement *placement)
{
    const cpu_set_t *own = g_bytes_get_data(((const View *)neighbours->pdata[position])->cores, NULL);
    cpu_set_t all = *own;
    for (guint i = 0; i < neighbours->len; i++)
        CPU_OR(&all, &all,
               (const cpu_set_t *)g_bytes_get_data(((const View *)neighbours->pdata[i])->cores, NULL));
    placement->node_cores = MAX(1, CPU_COUNT(own));
    const guint share = (CPU_COUNT(&all) + neighbours->len - 1 - position) / neighbours->len;
    placement->cores = CLAMP(share, 1, placement->node_cores);
}

bool ampt_placement_find(AmptCluster *cluster, AmptPlacement *placement, GError **error)
{
    g_autoptr(GArray) gpus = ampt_gpu_list(error);
    if (!ampt_cluster_agree(cluster, error)) return false;
    guint position = 0;
    g_autoptr(GPtrArray) neighbours = gather_neighbours(cluster, gpus, &position);
    share_gpus(neighbours, position, placement);
    share_cores(neighbours, position, placement);
    placement->node_lock = g_strdup(((const View *)neighbours->pdata[0])->lock);
    placement->gpu_lock = g_strconcat(placement->node_lock, "-gpu-", placement->gpu.uuid, NULL);
    return true;
}
