// Rodinia's mesh files: the number of cells, then for each cell its volume and, for each face, a
// neighbour (from 1; 0 is a wall, negative is far field) and the three components of the normal.
#include <ctype.h>
#include <math.h>

#include "mesh.h"
#include "support.h"

// Of a cell's surface area. Loose, since meshes are often written with six digits or fewer.
constexpr double NORMAL_TOLERANCE = 1.0e-3;

struct Reader {
    FILE *file;
    const char *path;
    int line = 1;
    int cell = -1, cells = 0; // for messages
    char word[128] = "";
};

// Returns false at the end of the file.
static bool next_word(Reader &reader)
{
    int c, line = reader.line;
    while (isspace(c = getc_unlocked(reader.file))) line += c == '\n';
    if (ferror(reader.file)) fail("cannot read %s: %s", reader.path, strerror(errno));
    if (c == EOF) return false;

    reader.line = line;
    size_t length = 0;
    for (; c != EOF && !isspace(c); c = getc_unlocked(reader.file)) {
        if (c == '\0' || length + 1 == sizeof reader.word)
            fail("%s:%d: not a mesh in plain text; save it as ASCII or UTF-8", reader.path, line);
        reader.word[length++] = c;
    }
    reader.word[length] = '\0';
    ungetc(c, reader.file);
    return true;
}

static double read_number(Reader &reader, const char *what)
{
    if (!next_word(reader))
        fail("%s:%d: the file ends in cell %d of %d, before its %s", reader.path, reader.line,
             reader.cell + 1, reader.cells, what);
    char *end;
    const double value = strtod(reader.word, &end);
    if (*end || !isfinite(value))
        fail("%s:%d: cell %d has '%s' as its %s, which is not a finite number", reader.path, reader.line,
             reader.cell + 1, reader.word, what);
    return value;
}

static int read_cell_count(Reader &reader)
{
    static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
    bool found = next_word(reader);
    if (found && strcmp(reader.word, BYTE_ORDER_MARK) == 0) found = next_word(reader);
    if (!found) fail("%s: the file is empty", reader.path);

    const char *word = reader.word;
    if (strncmp(word, BYTE_ORDER_MARK, 3) == 0) word += 3;
    char *end;
    const long cells = strtol(word, &end, 10);
    if (*end || cells < 1 || cells > MAX_CELLS)
        fail("%s:%d: a mesh starts with its number of cells, from 1 to %d, not '%s'", reader.path,
             reader.line, MAX_CELLS, word);
    return cells;
}

static int read_neighbour(Reader &reader)
{
    const double number = read_number(reader, "neighbour");
    if (number != floor(number) || number > reader.cells)
        fail("%s:%d: cell %d has '%s' as a neighbour, but cells are numbered 1 to %d", reader.path,
             reader.line, reader.cell + 1, reader.word, reader.cells);
    if (number == reader.cell + 1)
        fail("%s:%d: cell %d is its own neighbour", reader.path, reader.line, reader.cell + 1);
    return number < 0 ? FAR_FIELD : number == 0 ? WALL : (int)number - 1;
}

static double normal_of(const Mesh &mesh, int cell, int face, int axis)
{
    return mesh.normal[(face * 3 + axis) * mesh.cells + cell];
}

static double surface_area(const Mesh &mesh, int cell)
{
    double area = 0.0;
    for (int face = 0; face < FACES; face++) {
        double square = 0.0;
        for (int axis = 0; axis < 3; axis++) square += pow(normal_of(mesh, cell, face, axis), 2);
        area += sqrt(square);
    }
    return area;
}

static bool is_closed(const Mesh &mesh, int cell)
{
    const double tolerance = NORMAL_TOLERANCE * surface_area(mesh, cell);
    for (int axis = 0; axis < 3; axis++) {
        double sum = 0.0;
        for (int face = 0; face < FACES; face++) sum += normal_of(mesh, cell, face, axis);
        if (!(fabs(sum) < tolerance)) return false;
    }
    return true;
}

// Returns the line on which the cell starts.
static int read_cell(Reader &reader, const Mesh &mesh)
{
    const int cell = reader.cell;
    mesh.volume[cell] = read_number(reader, "volume");
    const int line = reader.line;
    if (mesh.volume[cell] <= 0.0)
        fail("%s:%d: cell %d has volume %s, which is not positive", reader.path, line, cell + 1, reader.word);
    for (int face = 0; face < FACES; face++) {
        mesh.neighbour[face * mesh.cells + cell] = read_neighbour(reader);
        for (int axis = 0; axis < 3; axis++)
            mesh.normal[(face * 3 + axis) * mesh.cells + cell] = read_number(reader, "face normal");
    }
    if (!is_closed(mesh, cell))
        fail("%s:%d: cell %d is not closed: its face normals do not sum to zero", reader.path, line,
             cell + 1);
    return line;
}

// What leaves one cell enters the next only if both describe the face between them alike.
static void check_shared_faces(const Mesh &mesh, int cell, const char *path, const int *line)
{
    const double tolerance = NORMAL_TOLERANCE * surface_area(mesh, cell);
    for (int face = 0; face < FACES; face++) {
        const int other = mesh.neighbour[face * mesh.cells + cell];
        if (other < 0) continue;
        bool linked = false, opposite = false;
        for (int back = 0; back < FACES; back++) {
            if (mesh.neighbour[back * mesh.cells + other] != cell) continue;
            double gap = 0.0;
            for (int axis = 0; axis < 3; axis++)
                gap = fmax(gap, fabs(normal_of(mesh, cell, face, axis) + normal_of(mesh, other, back, axis)));
            linked = true;
            opposite |= gap < tolerance;
        }
        if (!linked)
            fail("%s:%d: cell %d has cell %d (line %d) as a neighbour, but not the reverse", path, line[cell],
                 cell + 1, other + 1, line[other]);
        if (!opposite)
            fail("%s:%d: cell %d and cell %d (line %d) give their shared face normals that are not opposite",
                 path, line[cell], cell + 1, other + 1, line[other]);
    }
}

Mesh read_mesh(const char *path)
{
    Reader reader = {fopen(path, "rb"), path};
    if (!reader.file) fail("cannot read %s: %s", path, strerror(errno));
    reader.cells = read_cell_count(reader);

    const Mesh mesh = allocate_mesh(reader.cells);
    int *line = (int *)allocate(mesh.cells, sizeof(int));
    for (reader.cell = 0; reader.cell < mesh.cells; reader.cell++)
        line[reader.cell] = read_cell(reader, mesh);
    if (next_word(reader))
        fail("%s:%d: '%s' follows the last of the %d cells", path, reader.line, reader.word, mesh.cells);
    fclose(reader.file);

    for (int cell = 0; cell < mesh.cells; cell++) check_shared_faces(mesh, cell, path, line);
    free(line);
    return mesh;
}

void write_mesh(const char *path, const Mesh &mesh)
{
    FILE *file = create_file(path);
    fprintf(file, "%d\n", mesh.cells);
    for (int cell = 0; cell < mesh.cells; cell++) {
        fprintf(file, "%.17g", mesh.volume[cell]);
        for (int face = 0; face < FACES; face++) {
            fprintf(file, " %d", mesh.neighbour[face * mesh.cells + cell] + 1);
            for (int axis = 0; axis < 3; axis++) fprintf(file, " %.17g", normal_of(mesh, cell, face, axis));
        }
        fputc('\n', file);
    }
    close_file(file, path);
}
