package org.gpulease.server.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.gpulease.api.Failure;
import org.gpulease.api.KeptFiles;
import org.gpulease.api.Text;
import org.gpulease.batch.Disk;

/** The directory that outlasts the daemon but not a reboot. Opening it takes the lock that allows one daemon. */
public final class RunDir implements AutoCloseable {
    static final String DRAFTS = "drafts";
    private static final String WARM_UP = "warm";

    private static final List<String> PARTS = List.of("leases", "modes", "jobs", "fences", "clock", "doors", DRAFTS);
    private static final int LARGEST_FILE = 1 << 20;
    private static final int LONGEST_SOCKET_PATH = 106;

    private final Path path;

    /** Collecting the channel would drop its lock. */
    private FileChannel lock;

    /** Tells the locked file from a later one of its name. */
    private Object lockKey;

    private RunDir(Path path) throws IOException {
        this.path = path;
        lock = lock(lockFile());
        lockKey = keyOf(lockFile());
    }

    public static RunDir open(Path path) {
        try {
            Files.createDirectories(path);
            var dir = new RunDir(path);
            if (dir.socket().toString().getBytes(UTF_8).length > LONGEST_SOCKET_PATH) {
                throw Failure.usage(
                        "the path " + dir.socket() + " is too long for a socket; choose a shorter --run-dir");
            }
            for (String part : PARTS) {
                Files.createDirectories(path.resolve(part));
            }
            dir.forgetEarlierBoot();
            return dir;
        } catch (IOException e) {
            throw new Failure("cannot use the run dir " + path + " (" + Text.cause(e)
                    + "); run as root, or name a directory of yours with --run-dir");
        }
    }

    private static FileChannel lock(Path file) throws IOException {
        // Anyone who could read it could hold a shared lock, and keep the daemon from starting.
        var channel = FileChannel.open(
                file,
                Set.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
        if (channel.tryLock() == null) {
            throw new Failure("another gpuleased (pid %s) holds %s; stop it, or name another --run-dir"
                    .formatted(Files.readString(file).strip(), file));
        }
        // Written over in place, which a full disk allows.
        channel.write(ByteBuffer.wrap(
                "%-10d\n".formatted(ProcessHandle.current().pid()).getBytes(UTF_8)));
        return channel;
    }

    /** On a disk, the directory survives a reboot, after which its pids and modes mean nothing. */
    private void forgetEarlierBoot() throws IOException {
        Path file = path.resolve("boot-id");
        String now = Files.readString(Path.of("/proc/sys/kernel/random/boot_id"));
        String then = Files.exists(file) ? Files.readString(file, ISO_8859_1) : "";
        if (then.length() == now.length() && !then.equals(now)) {
            for (String part : PARTS) {
                for (Path stale : Disk.list(path.resolve(part))) {
                    Files.delete(stale);
                }
            }
        }
        if (!then.equals(now)) {
            Files.writeString(file, now);
        }
    }

    /** Copies what is there into memory, for {@link #restore}. Later writes are copied as they are made. */
    public void keepCopy() throws IOException {
        keepCopy(path);
        for (Path part : Disk.list(path)) {
            if (Files.isDirectory(part) && Files.isReadable(part) && !part.endsWith(WARM_UP)) {
                keepCopy(part);
            }
        }
    }

    private static void keepCopy(Path dir) throws IOException {
        KeptFiles.keep(
                dir,
                dir.endsWith(DRAFTS)
                        ? List.of()
                        : Disk.list(dir).stream().filter(RunDir::isToCopy).toList());
    }

    /** A large file is not one of ours, and reading a lock file would drop this process's lock on it. */
    private static boolean isToCopy(Path file) {
        return Files.isRegularFile(file)
                && Files.isReadable(file)
                && file.toFile().length() <= LARGEST_FILE
                && !file.toString().endsWith("lock");
    }

    boolean isWhole() throws IOException {
        return holdsLock()
                && Files.exists(socket())
                && PARTS.stream().map(path::resolve).allMatch(Files::exists);
    }

    /** Brings back the lock and all files. Throws a {@link Failure} if another daemon has taken the directory. */
    synchronized void restore() throws IOException {
        Files.createDirectories(path);
        if (!holdsLock()) {
            FileChannel old = lock;
            lock = lock(lockFile());
            lockKey = keyOf(lockFile());
            old.close();
        }
        KeptFiles.restore();
    }

    private synchronized boolean holdsLock() throws IOException {
        return Files.exists(lockFile()) && keyOf(lockFile()).equals(lockKey);
    }

    private static Object keyOf(Path file) throws IOException {
        return Files.getAttribute(file, "fileKey");
    }

    private Path lockFile() {
        return path.resolve("lock");
    }

    /** Those that hooks wrote, and those that a wipe has just taken, are among them. */
    public List<Path> jobFiles() throws IOException {
        return Stream.concat(KeptFiles.in(jobs()).stream(), Disk.list(jobs()).stream())
                .toList();
    }

    @Override
    public synchronized void close() throws IOException {
        lock.close();
    }

    public Path path() {
        return path;
    }

    public Path socket() {
        return socketIn(path);
    }

    public static Path socketIn(Path runDir) {
        return runDir.resolve("gpuleased.sock");
    }

    Path leases() {
        return path.resolve("leases");
    }

    Path modes() {
        return path.resolve("modes");
    }

    /** The run dir of the private daemon that warms this one up. */
    public Path warmUp() {
        return path.resolve(WARM_UP);
    }

    public Path doors() {
        return path.resolve("doors");
    }

    public Path fences() {
        return path.resolve("fences");
    }

    public Path clock() {
        return path.resolve("clock").resolve("origin");
    }

    public Path jobs() {
        return path.resolve("jobs");
    }
}
