package org.gpulease.peer;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.PointerByReference;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.function.ToIntBiFunction;
import org.jspecify.annotations.Nullable;

/** Credentials from root and for root, made and checked by the system's munged. */
final class Munge {
    /** From munge.h. */
    interface LibMunge extends Library {
        Pointer munge_ctx_create();

        void munge_ctx_destroy(Pointer context);

        int munge_ctx_set(Pointer context, int option, Object... value);

        String munge_ctx_strerror(Pointer context);

        int munge_encode(PointerByReference credential, Pointer context, byte[] payload, int length);

        int munge_decode(
                byte[] credential, Pointer context, PointerByReference payload, int[] length, int[] uid, int[] gid);
    }

    private static final int OPT_SOCKET = 8;
    private static final int OPT_UID_RESTRICTION = 9;
    private static final int ROOT = 0;

    private final Optional<Path> socket;

    /** A job on a thousand hosts must not overflow munged's backlog. */
    private final Semaphore turns = new Semaphore(8, true);

    private @Nullable LibMunge loaded;

    Munge(Optional<Path> socket) {
        this.socket = socket;
    }

    byte[] encode(String payload) throws RejectedException {
        byte[] bytes = payload.getBytes(UTF_8);
        var credential = new PointerByReference();
        try {
            call((library, context) -> library.munge_encode(credential, context, bytes, bytes.length));
            return credential.getValue().getString(0).getBytes(UTF_8);
        } finally {
            free(credential);
        }
    }

    /** The payload of a credential that root made, and that munged has not seen before. */
    String decode(byte[] credential) throws RejectedException {
        byte[] terminated = Arrays.copyOf(credential, credential.length + 1);
        var payload = new PointerByReference();
        int[] length = {0};
        int[] uid = {-1};
        try {
            call((library, context) -> library.munge_decode(terminated, context, payload, length, uid, new int[1]));
            if (uid[0] != ROOT) {
                throw new RejectedException("its credential is from uid %s, not from root; run gpuleased as root"
                        .formatted(Integer.toUnsignedString(uid[0])));
            }
            return length[0] == 0 ? "" : new String(payload.getValue().getByteArray(0, length[0]), UTF_8);
        } finally {
            // libmunge hands over the payload of an expired or replayed credential too.
            free(payload);
        }
    }

    private void call(ToIntBiFunction<LibMunge, Pointer> request) throws RejectedException {
        LibMunge library = library();
        Pointer context = library.munge_ctx_create();
        turns.acquireUninterruptibly();
        try {
            int code = library.munge_ctx_set(context, OPT_UID_RESTRICTION, ROOT);
            if (code == 0 && socket.isPresent()) {
                code = library.munge_ctx_set(context, OPT_SOCKET, socket.get().toString());
            }
            if (code == 0) {
                code = request.applyAsInt(library, context);
            }
            if (code != 0) {
                throw new RejectedException("MUNGE says: " + library.munge_ctx_strerror(context) + "; " + remedy(code));
            }
        } finally {
            turns.release();
            library.munge_ctx_destroy(context);
        }
    }

    /** By munge_err_t. 4 is a socket's path that is too long, 8 to 14 are faults of form or signature. */
    private static String remedy(int code) {
        return switch (code) {
            case 4, 6 -> "start munged, or name its socket with munge-socket";
            case 8, 9, 10, 11, 12, 13, 14 -> "give all nodes the same MUNGE key and version";
            case 15, 16 -> "set the nodes' clocks right";
            case 17 -> "find out who sends recorded messages";
            case 18 -> "run gpuleased as root";
            default -> "see munged's log";
        };
    }

    private synchronized LibMunge library() throws RejectedException {
        try {
            if (loaded == null) {
                loaded = Native.load("libmunge.so.2", LibMunge.class);
            }
            return loaded;
        } catch (UnsatisfiedLinkError missing) {
            throw new RejectedException("libmunge.so.2 is missing; install the munge package and start munged");
        }
    }

    private static void free(PointerByReference allocated) {
        Native.free(Pointer.nativeValue(allocated.getValue()));
    }
}
