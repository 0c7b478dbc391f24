package clusterproc

import (
	"net"
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
)

// serveDNS answers for SERVICE.NAMESPACE.svc.cluster.local, and knows no other name.
func (c *Cluster) serveDNS() error {
	conn, err := net.ListenPacket("udp", c.Outside+":53")
	if err != nil {
		return err
	}
	c.closers = append(c.closers, conn)
	go func() {
		for {
			packet, message := make([]byte, 1500), dnsmessage.Message{}
			n, from, err := conn.ReadFrom(packet)
			if err != nil {
				return
			} else if message.Unpack(packet[:n]) != nil || len(message.Questions) != 1 {
				continue
			}
			go func() {
				if packet, err := c.answer(message).Pack(); err == nil {
					_, _ = conn.WriteTo(packet, from) // or it asks again
				}
			}()
		}
	}()
	return nil
}

func (c *Cluster) answer(ask dnsmessage.Message) *dnsmessage.Message {
	question := ask.Questions[0]
	reply := &dnsmessage.Message{Header: dnsmessage.Header{ID: ask.ID, Response: true, Authoritative: true}, Questions: ask.Questions}
	name, isService := strings.CutSuffix(question.Name.String(), ".svc.cluster.local.")
	parts := strings.Split(name, ".")
	if !isService || len(parts) != 2 {
		reply.RCode = dnsmessage.RCodeNameError
	} else if question.Type == dnsmessage.TypeA {
		found, _ := c.Kubectl("", "get", "--namespace="+parts[1], "service/"+parts[0], "--output=jsonpath={.spec.clusterIP}") // no address says enough
		if ip, err := netip.ParseAddr(found); err == nil {
			reply.Answers = []dnsmessage.Resource{{Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class}, Body: &dnsmessage.AResource{A: ip.As4()}}}
		}
	}
	return reply
}
