#include "resident/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { FILES = 4, FOLDER = 3 };

typedef struct {
    size_t arguments, variables, bytes;
} Header;

typedef union {
    struct cmsghdr header;
    char space[CMSG_SPACE(FILES * sizeof(int))];
} AttachedFiles;

/* A socket's path is limited to 107 bytes, so it is reached by way of its opened folder, which is returned.
 */
static int find_socket(struct sockaddr_un *address, const char *suffix)
{
    char path[PATH_MAX];
    const char *named = getenv(AMPT_SOCKET), *name = named ? strrchr(named, '/') : NULL;
    if (!name) return -1;
    snprintf(path, sizeof path, "%s", named);
    const int folder = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    snprintf(address->sun_path, sizeof address->sun_path, "/proc/self/fd/%d%s%s", folder, name, suffix);
    return folder;
}

int ampt_channel_listen(void)
{
    struct sockaddr_un draft, final;
    const int folders[] = {find_socket(&draft, "-draft"), find_socket(&final, "")};
    if (folders[0] < 0 || folders[1] < 0) return -1;
    const int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool listening = bind(listener, (struct sockaddr *)&draft, sizeof draft) == 0 &&
                           listen(listener, SOMAXCONN) == 0 && rename(draft.sun_path, final.sun_path) == 0;
    close(folders[0]);
    close(folders[1]);
    return listening ? listener : -1;
}

static bool receive(int connection, void *data, size_t size)
{
    return TEMP_FAILURE_RETRY(recv(connection, data, size, MSG_WAITALL)) == (ssize_t)size;
}

bool ampt_channel_accept(int listener, AmptCall *call)
{
    *call = (AmptCall){.connection = TEMP_FAILURE_RETRY(accept4(listener, NULL, NULL, SOCK_CLOEXEC)),
                       .files = {-1, -1, -1, -1}};
    Header header;
    AttachedFiles attached;
    struct msghdr message = {.msg_iov = &(struct iovec){&header, sizeof header},
                             .msg_iovlen = 1,
                             .msg_control = &attached,
                             .msg_controllen = sizeof attached};
    if (TEMP_FAILURE_RETRY(recvmsg(call->connection, &message, MSG_CMSG_CLOEXEC)) != sizeof header ||
        message.msg_controllen < CMSG_LEN(sizeof call->files))
        return false;
    memcpy(call->files, CMSG_DATA(&attached.header), sizeof call->files);
    call->strings = malloc(header.bytes);
    call->argv = calloc(header.arguments + header.variables + 2, sizeof(char *));
    if (!call->strings || !call->argv || !receive(call->connection, call->strings, header.bytes))
        return false;
    call->argc = (int)header.arguments;
    call->environment = call->argv + header.arguments + 1;
    char *next = call->strings;
    for (size_t i = 0; i < header.arguments + header.variables; i++, next += strlen(next) + 1)
        call->argv[i + (i >= header.arguments)] = next;
    return true;
}

bool ampt_call_enter(const AmptCall *call)
{
    for (int stream = 0; stream < FOLDER; stream++)
        if (dup2(call->files[stream], stream) < 0) return false;
    return fchdir(call->files[FOLDER]) == 0;
}

void ampt_call_answer(const AmptCall *call, int status)
{
    send(call->connection, &status, sizeof status, MSG_NOSIGNAL);
}

void ampt_call_close(AmptCall *call)
{
    for (int i = 0; i < FILES; i++) close(call->files[i]);
    close(call->connection);
    free(call->argv);
    free(call->strings);
}

static size_t write_strings(FILE *stream, char **strings)
{
    size_t count = 0;
    for (; strings[count]; count++) fwrite(strings[count], 1, strlen(strings[count]) + 1, stream);
    return count;
}

int ampt_channel_call(char **argv)
{
    Header header;
    char *strings;
    FILE *stream = open_memstream(&strings, &header.bytes);
    if (!stream) return -1;
    header.arguments = write_strings(stream, argv);
    header.variables = write_strings(stream, environ);
    fclose(stream);

    const int files[FILES] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, open(".", O_RDONLY)};
    AttachedFiles attached = {
        .header = {.cmsg_len = CMSG_LEN(sizeof files), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&attached.header), files, sizeof files);
    const struct msghdr message = {.msg_iov =
                                       (struct iovec[]){{&header, sizeof header}, {strings, header.bytes}},
                                   .msg_iovlen = 2,
                                   .msg_control = &attached,
                                   .msg_controllen = sizeof attached};
    struct sockaddr_un address;
    const int connection = socket(AF_UNIX, SOCK_STREAM, 0);
    int status;
    if (find_socket(&address, "") < 0 ||
        connect(connection, (struct sockaddr *)&address, sizeof address) != 0 ||
        sendmsg(connection, &message, MSG_NOSIGNAL) < 0 || !receive(connection, &status, sizeof status))
        return -1;
    receive(connection, &header, 1);
    return status;
}
