package org.gpulease.server.ssh;

import java.math.BigInteger;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.InterfaceAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.gpulease.node.proc.TcpSockets.Link;
import org.gpulease.peer.Message;
import org.gpulease.peer.Message.SocketOwner;
import org.gpulease.peer.PeerClient;

/**
 * Asks the daemon on a connection's source host whose socket it is. All of it blocks.
 *
 * @param patient outwaits a daemon's restart
 * @param hasty gives up at once on a host that has no daemon
 */
public record SourceHosts(PeerClient patient, PeerClient hasty) {

    /** For any host on one of this host's own networks, which may be a node under an address that no job names. */
    public Optional<SocketOwner> askNeighbour(Link link, Duration allowed) {
        return isNeighbour(link.client().getAddress()) ? ask(hasty, link, allowed) : Optional.empty();
    }

    /** For a host that is known to be a node. */
    public Optional<SocketOwner> askNode(Link link, Duration allowed) {
        return allowed.isNegative() ? Optional.empty() : ask(patient, link, allowed);
    }

    private static Optional<SocketOwner> ask(PeerClient peers, Link link, Duration allowed) {
        String source = link.client().getAddress().getHostAddress();
        var question = new Message.WhoseSocket(
                Message.WhoseSocket.VERSION,
                source,
                link.client().getPort(),
                link.server().getAddress().getHostAddress(),
                link.server().getPort());
        return peers.ask(source, question, SocketOwner.class, allowed)
                .thenApply(owner -> Optional.of(owner).filter(SocketOwner::found))
                .exceptionally(silent -> Optional.empty())
                .join();
    }

    public static Link linkIn(Message.WhoseSocket question) {
        return new Link(
                new InetSocketAddress(question.client(), question.clientPort()),
                new InetSocketAddress(question.server(), question.serverPort()));
    }

    /** Whether the connection comes from the host of that name. */
    public static boolean isFrom(Link link, String host) {
        try {
            return List.of(InetAddress.getAllByName(host))
                    .contains(link.client().getAddress());
        } catch (UnknownHostException e) {
            return false;
        }
    }

    private static boolean isNeighbour(InetAddress address) {
        try {
            return !address.isLoopbackAddress()
                    && NetworkInterface.networkInterfaces()
                            .flatMap(card -> card.getInterfaceAddresses().stream())
                            .anyMatch(own -> isInNetwork(address.getAddress(), own));
        } catch (SocketException e) {
            return false;
        }
    }

    private static boolean isInNetwork(byte[] address, InterfaceAddress own) {
        byte[] ownAddress = own.getAddress().getAddress();
        return address.length == ownAddress.length
                && new BigInteger(1, address).xor(new BigInteger(1, ownAddress)).bitLength()
                        <= Byte.SIZE * address.length - own.getNetworkPrefixLength();
    }
}
