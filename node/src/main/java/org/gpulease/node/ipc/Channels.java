package org.gpulease.node.ipc;

import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.channels.Channel;
import org.gpulease.node.os.Libc;

/** The descriptors behind Java's channels, which the JDK keeps to itself. */
final class Channels {
    private static final Method DESCRIPTOR;

    static {
        try {
            DESCRIPTOR = Class.forName("sun.nio.ch.SelChImpl").getMethod("getFDVal");
        } catch (ReflectiveOperationException e) {
            throw notExported(e);
        }
    }

    private Channels() {}

    static int descriptorOf(Channel channel) {
        try {
            return (Integer) DESCRIPTOR.invoke(channel);
        } catch (ReflectiveOperationException e) {
            throw notExported(e);
        }
    }

    /** Makes the channel use the descriptor's file, and closes the descriptor. Java can select on no FIFO otherwise. */
    static void redirect(Channel channel, int descriptor) throws IOException {
        try {
            PinnedFile.checked(Libc.dup2(descriptor, descriptorOf(channel)));
        } finally {
            Libc.close(descriptor);
        }
    }

    private static LinkageError notExported(ReflectiveOperationException cause) {
        return new LinkageError("run Java with --add-exports java.base/sun.nio.ch=ALL-UNNAMED", cause);
    }
}
