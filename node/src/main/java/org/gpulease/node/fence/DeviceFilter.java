package org.gpulease.node.fence;

import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.gpulease.node.os.Libc;

/** Denies devices to a cgroup v2, which has no device files to write, only BPF programs to attach. */
final class DeviceFilter {
    private static final long BPF = Platform.isARM() ? 280 : Platform.isPPC() ? 361 : 321;
    private static final int LOAD = 5;
    private static final int ATTACH = 8;
    private static final int DETACH = 9;
    private static final int OPEN_BY_ID = 13;
    private static final int QUERY = 16;
    private static final int DEVICE_PROGRAM = 15;
    private static final int DEVICE_HOOK = 6;
    private static final int BESIDE_OTHERS = 2;
    private static final int MOST_PROGRAMS = 64;

    private DeviceFilter() {}

    /** Replaces the cgroup's filter. The new one goes on before the old comes off, and both must allow. */
    static void apply(Path cgroup, Collection<DeviceFence.DeviceNumber> denied) throws IOException {
        int dir = check(Libc.open(cgroup.toString(), 0), "open " + cgroup);
        try {
            int[] old = attached(dir);
            link(ATTACH, dir, load(denied), BESIDE_OTHERS);
            for (int id : old) {
                link(DETACH, dir, call(OPEN_BY_ID, attributes -> attributes.setInt(0, id)), 0);
            }
        } finally {
            Libc.close(dir);
        }
    }

    private static int[] attached(int dir) throws IOException {
        try (var ids = new Memory(4L * MOST_PROGRAMS)) {
            ids.clear();
            call(QUERY, attributes -> {
                attributes.write(0, new int[] {dir, DEVICE_HOOK}, 0, 2);
                attributes.setPointer(16, ids);
                attributes.setInt(24, MOST_PROGRAMS);
            });
            return IntStream.of(ids.getIntArray(0, MOST_PROGRAMS))
                    .filter(id -> id != 0)
                    .toArray();
        }
    }

    private static void link(int command, int dir, int program, int flags) throws IOException {
        try {
            call(command, attributes -> attributes.write(0, new int[] {dir, program, DEVICE_HOOK, flags}, 0, 4));
        } finally {
            Libc.close(program);
        }
    }

    private static int load(Collection<DeviceFence.DeviceNumber> denied) throws IOException {
        long[] program = assemble(denied);
        try (var code = new Memory(8L * program.length);
                var licence = new Memory(16)) {
            code.write(0, program, 0, program.length);
            licence.setString(0, "Apache-2.0");
            return call(LOAD, attributes -> {
                attributes.write(0, new int[] {DEVICE_PROGRAM, program.length}, 0, 2);
                attributes.setPointer(8, code);
                attributes.setPointer(16, licence);
            });
        }
    }

    /** The program gets access and type, major and minor as three words at r1, and returns 1 to allow. */
    private static long[] assemble(Collection<DeviceFence.DeviceNumber> denied) {
        int loadWord = 0x61;
        int and = 0x57;
        int skipUnless = 0x55;
        int set = 0xb7;
        int exit = 0x95;
        int characterDevice = 2;
        List<Long> code = new ArrayList<>(List.of(
                op(loadWord, 2, 1, 0, 0),
                op(and, 2, 0, 0, 0xffff),
                op(loadWord, 3, 1, 4, 0),
                op(loadWord, 4, 1, 8, 0)));
        for (DeviceFence.DeviceNumber device : denied) {
            code.addAll(List.of(
                    op(skipUnless, 2, 0, 4, characterDevice),
                    op(skipUnless, 3, 0, 3, device.major()),
                    op(skipUnless, 4, 0, 2, device.minor()),
                    op(set, 0, 0, 0, 0),
                    op(exit, 0, 0, 0, 0)));
        }
        code.addAll(List.of(op(set, 0, 0, 0, 1), op(exit, 0, 0, 0, 0)));
        return code.stream().mapToLong(Long::longValue).toArray();
    }

    private static long op(int code, int target, int source, int offset, int constant) {
        return code | (long) target << 8 | (long) source << 12 | (long) offset << 16 | (long) constant << 32;
    }

    private static int call(int command, Consumer<Pointer> fill) throws IOException {
        try (var attributes = new Memory(128)) {
            attributes.clear();
            fill.accept(attributes);
            return check((int) Libc.syscall(BPF, command, attributes, attributes.size()), "bpf command " + command);
        }
    }

    private static int check(int result, String what) throws IOException {
        if (result < 0) {
            throw new IOException(what + " failed with errno " + Native.getLastError());
        }
        return result;
    }
}
