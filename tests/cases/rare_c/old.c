double table[2] = {1, 2};
double old(x)
double x;
{
    return 2 * x;
}
