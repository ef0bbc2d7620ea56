package org.gpulease.node.proc;

import static java.util.stream.Collectors.toSet;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** This host's TCP sockets, from /proc/net/tcp and tcp6, and the processes that hold them. */
public final class TcpSockets {
    private static final String ESTABLISHED = "01";
    private static final String LISTENING = "0A";

    /** A TCP connection, by its two ends. */
    public record Link(InetSocketAddress client, InetSocketAddress server) {
        private static final Pattern ENDS = Pattern.compile("([0-9a-f.:]+) (\\d{1,5}) ([0-9a-f.:]+) (\\d{1,5})");

        /** From $SSH_CONNECTION, which saves listing the sockets. rshd and older sshds give their hooks none. */
        public static Optional<Link> parse(String text) {
            return Optional.of(ENDS.matcher(text))
                    .filter(Matcher::matches)
                    .map(ends -> new Link(
                            new InetSocketAddress(ends.group(1), Integer.parseInt(ends.group(2))),
                            new InetSocketAddress(ends.group(3), Integer.parseInt(ends.group(4)))));
        }

        public boolean isWithinHost() {
            return client.getAddress().isLoopbackAddress()
                    || client.getAddress().equals(server.getAddress());
        }
    }

    /** @param file as the link in /proc/PID/fd reads */
    private record Socket(InetSocketAddress local, InetSocketAddress remote, String state, int uid, String file) {}

    private TcpSockets() {}

    /** The kernel takes milliseconds to list a table, however few its sockets, so IPv6's is read only if need be. */
    private static <T> Optional<T> search(Function<List<Socket>, Optional<T>> inTable) {
        return inTable.apply(table("net/tcp")).or(() -> inTable.apply(table("net/tcp6")));
    }

    private static List<Socket> table(String name) {
        return ProcFile.read(name)
                .orElse("")
                .lines()
                .map(TcpSockets::words)
                .filter(words ->
                        words.size() > 9 && List.of(ESTABLISHED, LISTENING).contains(words.get(3)))
                .map(words -> new Socket(
                        address(words.get(1)),
                        address(words.get(2)),
                        words.get(3),
                        Integer.parseUnsignedInt(words.get(7)),
                        "socket:[" + words.get(9) + "]"))
                .toList();
    }

    private static List<String> words(String line) {
        return Stream.of(line.split(" ", -1)).filter(word -> !word.isEmpty()).toList();
    }

    /** The kernel prints each four bytes as a number. Java turns an IPv4 address in IPv6's form into a plain one. */
    private static InetSocketAddress address(String text) {
        int colon = text.indexOf(':');
        ByteBuffer bytes = ByteBuffer.allocate(colon / 2).order(ByteOrder.nativeOrder());
        for (int start = 0; start < colon; start += 8) {
            bytes.putInt(HexFormat.fromHexDigits(text, start, start + 8));
        }
        try {
            return new InetSocketAddress(
                    InetAddress.getByAddress(bytes.array()), HexFormat.fromHexDigits(text.substring(colon + 1)));
        } catch (UnknownHostException e) {
            throw new IllegalStateException("the kernel lists the socket address " + text, e);
        }
    }

    /** The connection that the process serves. Those that it has made itself, as to a name service, do not count. */
    public static Optional<Link> acceptedBy(int pid) {
        Set<String> files = filesOf(pid);
        return search(sockets -> accepted(sockets, files));
    }

    private static Optional<Link> accepted(List<Socket> sockets, Set<String> files) {
        Set<Integer> ports = sockets.stream()
                .filter(socket -> socket.state().equals(LISTENING))
                .map(socket -> socket.local().getPort())
                .collect(toSet());
        return sockets.stream()
                .filter(socket -> socket.state().equals(ESTABLISHED)
                        && files.contains(socket.file())
                        && ports.contains(socket.local().getPort()))
                .map(socket -> new Link(socket.remote(), socket.local()))
                .findFirst();
    }

    /** The process at the client's end, if that is on this host. */
    public static Optional<Integer> clientOf(Link link) {
        return search(sockets -> sockets.stream()
                        .filter(socket -> link.equals(new Link(socket.local(), socket.remote())))
                        .findFirst())
                .flatMap(TcpSockets::holderOf);
    }

    /** A client has just started, so the youngest processes are tried first. A setuid one, such as rsh, shows as root's. */
    private static Optional<Integer> holderOf(Socket socket) {
        int lastPid = PidCache.lastPid();
        return ProcSnapshot.numbered("/proc").stream()
                .sorted(Comparator.comparingLong(pid -> Integer.toUnsignedLong(lastPid - pid)))
                .filter(pid -> new ProcSnapshot()
                        .uid(pid).stream().anyMatch(uid -> uid == 0 || uid == socket.uid() || socket.uid() == 0))
                .filter(pid -> filesOf(pid).contains(socket.file()))
                .findFirst();
    }

    private static Set<String> filesOf(int pid) {
        return new ProcSnapshot()
                .descriptors(pid).stream().map(Descriptor::target).collect(toSet());
    }
}
