#include "ampt/cluster.h"

#include "ampt/error.h"
#include "ampt/record.h"
#include "cluster/placement.h"

#include <mpi.h>

enum { LONGEST_NAP_MICROSECONDS = 20000 };

typedef struct {
    MPI_Request request;
    GBytes *message;
} Departure;

struct AmptCluster {
    bool launched;
    int rank, size;
    GQueue to_self;    /* of GBytes */
    GQueue departures; /* sends in progress */
    AmptPlacement placement;
};

AmptCluster *ampt_cluster_join(void)
{
    AmptCluster *cluster = g_new0(AmptCluster, 1);
    cluster->size = 1;
    cluster->launched = g_getenv("OMPI_COMM_WORLD_SIZE") || g_getenv("PMIX_RANK") || g_getenv("PMI_RANK");
    if (!cluster->launched) return cluster;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &cluster->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &cluster->size);
    return cluster;
}

static bool has_ended(MPI_Request *request)
{
    int ended;
    MPI_Test(request, &ended, MPI_STATUS_IGNORE);
    return ended;
}

/* MPI_Wait would spin on a core that a build or a timed run needs. */
static void await(MPI_Request *request)
{
    for (gulong nap = 50; !has_ended(request); nap = MIN(2 * nap, LONGEST_NAP_MICROSECONDS)) g_usleep(nap);
}

static void finish_departures(AmptCluster *cluster, bool wait)
{
    for (Departure *first; (first = g_queue_peek_head(&cluster->departures));) {
        if (wait) await(&first->request);
        if (!has_ended(&first->request)) return;
        g_bytes_unref(first->message);
        g_free(g_queue_pop_head(&cluster->departures));
    }
}

void ampt_cluster_leave(AmptCluster *cluster)
{
    finish_departures(cluster, true);
    if (cluster->launched) MPI_Finalize();
    g_queue_clear_full(&cluster->to_self, (GDestroyNotify)g_bytes_unref);
    g_free(cluster->placement.gpu_lock);
    g_free(cluster->placement.node_lock);
    g_free(cluster);
}

guint ampt_cluster_rank(const AmptCluster *cluster)
{
    return cluster->rank;
}

guint ampt_cluster_size(const AmptCluster *cluster)
{
    return cluster->size;
}

void ampt_cluster_send(AmptCluster *cluster, guint destination, GBytes *message)
{
    if ((int)destination == cluster->rank) {
        g_queue_push_tail(&cluster->to_self, g_bytes_ref(message));
        return;
    }
    Departure *departure = g_new(Departure, 1);
    departure->message = g_bytes_ref(message);
    g_queue_push_tail(&cluster->departures, departure);
    MPI_Isend(g_bytes_get_data(message, NULL), (int)g_bytes_get_size(message), MPI_BYTE, (int)destination, 0,
              MPI_COMM_WORLD, &departure->request);
}

GBytes *ampt_cluster_receive(AmptCluster *cluster, guint *source)
{
    *source = cluster->rank;
    if (cluster->size == 1 || cluster->to_self.length) return g_queue_pop_head(&cluster->to_self);
    finish_departures(cluster, false);
    int arrived, size;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &arrived, &status);
    if (!arrived) return NULL;
    MPI_Get_count(&status, MPI_BYTE, &size);
    void *message = g_malloc(size);
    MPI_Request request;
    MPI_Irecv(message, size, MPI_BYTE, status.MPI_SOURCE, 0, MPI_COMM_WORLD, &request);
    await(&request);
    *source = status.MPI_SOURCE;
    return g_bytes_new_take(message, size);
}

GPtrArray *ampt_cluster_exchange(AmptCluster *cluster, GBytes *own)
{
    GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    if (cluster->size == 1) {
        g_ptr_array_add(all, g_bytes_ref(own));
        return all;
    }
    const int size = (int)g_bytes_get_size(own);
    g_autofree int *sizes = g_new(int, cluster->size), *starts = g_new0(int, cluster->size + 1);
    MPI_Request request;
    MPI_Iallgather(&size, 1, MPI_INT, sizes, 1, MPI_INT, MPI_COMM_WORLD, &request);
    await(&request);
    for (int rank = 0; rank < cluster->size; rank++) starts[rank + 1] = starts[rank] + sizes[rank];
    g_autofree char *bytes = g_malloc(starts[cluster->size] + 1);
    MPI_Iallgatherv(g_bytes_get_data(own, NULL), size, MPI_BYTE, bytes, sizes, starts, MPI_BYTE,
                    MPI_COMM_WORLD, &request);
    await(&request);
    for (int rank = 0; rank < cluster->size; rank++)
        g_ptr_array_add(all, g_bytes_new(bytes + starts[rank], sizes[rank]));
    return all;
}

typedef struct {
    guint status;
    char *message;
} Failure;

static const AmptSchema failure_schema =
    AMPT_SCHEMA("failure", Failure, AMPT_FIELD(Failure, status, COUNT), AMPT_FIELD(Failure, message, TEXT));

bool ampt_cluster_agree(AmptCluster *cluster, GError **error)
{
    const Failure own = *error ? (Failure){ampt_error_status(*error), (*error)->message} : (Failure){0};
    g_autoptr(GBytes) packed = ampt_record_pack(&failure_schema, &own);
    g_autoptr(GPtrArray) all = ampt_cluster_exchange(cluster, packed);
    g_clear_error(error);
    for (guint rank = 0; rank < all->len && !*error; rank++) {
        Failure *failure = ampt_record_unpack(&failure_schema, all->pdata[rank]);
        if (failure->status) g_set_error_literal(error, AMPT_ERROR, (int)failure->status, failure->message);
        if (failure->status && rank) g_prefix_error(error, "rank %u: ", rank);
        ampt_record_free(failure);
    }
    return !*error;
}

const AmptPlacement *ampt_cluster_place(AmptCluster *cluster, GError **error)
{
    return ampt_placement_find(cluster, &cluster->placement, error) ? &cluster->placement : NULL;
}
