#include <stdio.h>
#define MAX(a, b) \
    ((a) > (b) ? (a) : (b))

struct item;

typedef struct {
    int count, *prices;
    void (*on_change)(int);
} cart_t;

typedef int (*compare_fn)(const void *, const void *);
enum unit { PIECE, GRAM };
static const char *names[] = { "}", "a" };
API(int) cart_size(const cart_t *cart);

static struct item *
cart_first(cart_t *cart)
{
    BODY('{', cart);
    return NULL;
}

LIST_HEAD(items, item);

int main(void) {
    return 0;
}
