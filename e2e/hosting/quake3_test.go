//go:build linux

package hosting

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/usher-rooms/usher/internal/testing/testenv"
)

// joinQuake3 takes a player's slot, and goes no further.
func joinQuake3(p *player, name string) {
	p.t.Helper()
	exchange := func(request, wanted string) []string {
		p.t.Helper()
		answer, n := make([]byte, 1000), 0
		// The server answers one address only so often.
		testenv.Eventually(p.t, wanted, func() bool {
			p.conn.SetDeadline(time.Now().Add(time.Second))
			p.conn.Write([]byte("\xff\xff\xff\xff" + request))
			n, _ = p.conn.Read(answer)
			return bytes.Contains(answer[:n], []byte(wanted))
		})
		return strings.Fields(string(answer[:n]))
	}
	challenge := exchange("getchallenge", "challengeResponse")[1]
	exchange("connect "+compress(`"\name\`+name+`\cl_guid\`+strings.Repeat("A", 32)+`\protocol\71\qport\1\challenge\`+challenge+`"`), "connectResponse")
}

// node is part of an adaptive Huffman tree.
type node struct {
	weight   int
	parent   *node
	children [2]*node
}

func (n *node) side() int { return slices.Index(n.parent.children[:], n) }

// huffman has its nodes by rank. The first stands for the bytes that are yet to come.
type huffman []*node

// compress codes a text as the game's request to connect needs it.
func compress(text string) string {
	tree, leaves := huffman{new(node)}, map[byte]*node{}
	var bits []int
	for _, letter := range []byte(text) {
		start := len(bits)
		for n := cmp.Or(leaves[letter], tree[0]); n.parent != nil; n = n.parent {
			bits = slices.Insert(bits, start, n.side())
		}
		if leaves[letter] != nil {
			tree.count(leaves[letter])
			continue
		}
		for shift := 7; shift >= 0; shift-- {
			bits = append(bits, int(letter>>shift&1))
		}
		fork := &node{weight: 1, parent: tree[0].parent}
		if fork.parent != nil {
			fork.parent.children[tree[0].side()] = fork
		}
		leaves[letter] = &node{weight: 1, parent: fork}
		tree[0].parent, fork.children = fork, [2]*node{tree[0], leaves[letter]}
		tree = slices.Insert(tree, 1, leaves[letter], fork)
		tree.count(fork.parent)
	}
	packed := make([]byte, len(bits)/8+1)
	for i, bit := range bits {
		packed[i/8] |= byte(bit << (i % 8))
	}
	return string(append([]byte{byte(len(text) >> 8), byte(len(text))}, packed...))
}

func (h huffman) count(n *node) {
	if n == nil {
		return
	}
	at := slices.Index(h, n)
	last := at
	for last+1 < len(h) && h[last+1].weight == n.weight {
		last++
	}
	if leader := h[last]; leader != n && leader != n.parent {
		mine, theirs := n.side(), leader.side()
		n.parent.children[mine], leader.parent.children[theirs] = leader, n
		n.parent, leader.parent = leader.parent, n.parent
	}
	h[at], h[last] = h[last], h[at]
	n.weight++
	h.count(n.parent)
	if at = slices.Index(h, n); h[at-1] == n.parent {
		h[at-1], h[at] = n, n.parent
	}
}
