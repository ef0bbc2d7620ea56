package org.gpulease.peer;

import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.gpulease.batch.HostNames;

/** Decides whether the host name that a sender used means this node. */
public record OwnNames(String nodeName) {
    private static final Path KERNEL_NAME = Path.of("/proc/sys/kernel/hostname");

    /** @param local whether the sender is on this host: to anyone else, a loopback address means another host */
    boolean include(String name, boolean local) throws IOException {
        return HostNames.same(name, nodeName)
                || HostNames.same(name, Files.readString(KERNEL_NAME).strip())
                || resolvesHere(name, local);
    }

    private static boolean resolvesHere(String name, boolean local) throws IOException {
        try {
            for (InetAddress address : InetAddress.getAllByName(name)) {
                if (address.isLoopbackAddress() ? local : NetworkInterface.getByInetAddress(address) != null) {
                    return true;
                }
            }
            return false;
        } catch (UnknownHostException e) {
            return false;
        }
    }
}
