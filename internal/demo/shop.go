package demo

import (
	"context"
	"os"
	"path/filepath"
)

// Cart is the one source file of the shop, a repository for scripts to work in.
const Cart = `package shop

// Item is one line of a cart.
type Item struct {
	Name  string
	Price int
	Qty   int
}

// Cart is what a customer is about to buy.
type Cart struct {
	Items []Item
}

// Total is the price of the cart, in cents.
func (c *Cart) Total() int {
	sum := 0

	for _, item := range c.Items {
		sum += item.Price
	}

	return sum
}

// Discount takes a percentage off a price.
func Discount(price, percent int) int {
	return price - price*percent/100
}
`

// MakeShop makes a repository with one commit at dir.
func (h *Host) MakeShop(ctx context.Context, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "cart.go"), []byte(Cart), 0o644); err != nil {
		return err
	}
	for _, args := range [][]string{{"init"}, {"symbolic-ref", "HEAD", "refs/heads/main"}, {"add", "."}, {"commit", "-m", "Add the cart"}} {
		if _, err := h.Run(ctx, dir, "git", args...); err != nil {
			return err
		}
	}
	return nil
}
