package org.gpulease.system.harness;

import com.sun.jna.NativeLibrary;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A command to be run with a small, known environment. */
public final class Launch {
    public static final boolean ROOT = System.getProperty("user.name").equals("root");

    /**
     * An ordinary user that every system has, or whoever runs the tests if that is not root. Tests that run at once
     * have different ones, since a daemon takes a user's orphan with the right value for a user of its lease.
     */
    public static final String USER = ROOT
            ? List.of("bin", "lp", "mail").get(Integer.getInteger("gpulease.fork", 0) % 3)
            : System.getProperty("user.name");

    static {
        // A daemon takes the orphans in a script's session for that script's, so tests that run at once need their own.
        NativeLibrary.getInstance("c").getFunction("setsid").invokeInt(new Object[0]);
    }

    private final List<String> command;
    private final Map<String, String> environment = new HashMap<>(Map.of(
            "PATH", "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin", "JAVA_HOME", System.getProperty("java.home")));
    private List<String> entry = List.of();
    private List<String> identity = List.of();
    private Path directory = Path.of("/");
    private Consumer<Running> onStart = running -> {};

    private Launch(List<String> command) {
        this.command = command;
    }

    public static Launch of(Object... command) {
        return new Launch(Stream.of(command).map(Object::toString).toList());
    }

    public Launch env(String name, Object value) {
        environment.put(name, value.toString());
        return this;
    }

    public Launch env(Map<String, String> variables) {
        environment.putAll(variables);
        return this;
    }

    public Launch unset(String name) {
        environment.remove(name);
        return this;
    }

    public Launch in(Path dir) {
        directory = dir;
        return this;
    }

    /** Runs as this user if the tests run as root, and otherwise as whoever runs them. */
    public Launch as(String user) {
        identity = ROOT && !user.equals("root")
                ? List.of("setpriv", "--reuid=" + user, "--regid=65534", "--clear-groups")
                : List.of();
        return this;
    }

    /** Starts the command through one that enters a host's namespaces and execs. */
    public Launch through(List<String> prefix) {
        entry = prefix;
        return this;
    }

    Launch onStart(Consumer<Running> listener) {
        onStart = listener;
        return this;
    }

    public Running start() {
        var builder = new ProcessBuilder(
                Stream.of(entry, identity, command).flatMap(List::stream).toList());
        builder.directory(directory.toFile()).environment().clear();
        builder.environment().putAll(environment);
        var running = new Running(builder);
        onStart.accept(running);
        return running;
    }

    public Result run() {
        return start().finish();
    }

    /** Runs the command, which must succeed, and gives its stdout less outer white space. */
    public String succeed() {
        return start().succeed();
    }
}
