<p>Don't {</p>
<?php
namespace Shop;

use Shop\Items\Item as Line;

#[Entity]
final class Cart extends Base
{
    use Totals;

    public const int LIMIT = 10;
    private ?array $items = [], $saved;

    public static function total(int $tax = 0): int
    {
        BODY('{', <<<TEXT
            don't }
            TEXT); # nor {
        return $tax;
    }

    abstract function &first();
}

function load($path) {
    return $path;
}
