package org.gpulease.node.gpu;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.Function;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** The loaded NVIDIA Management Library. Functions are looked up when first called, since each driver has its own set. */
final class Nvml {
    static final String FILE = "libnvidia-ml.so.1";

    /** NVML's largest buffer for a UUID, a name or a version. */
    private static final int TEXT_BYTES = 96;

    private final NativeLibrary library;
    private final LibraryFile file;
    private final Map<String, Optional<Function>> functions = new ConcurrentHashMap<>();

    private final XidEvents xids = new XidEvents(this);

    /** @throws UnsatisfiedLinkError if the loader has no usable library */
    Nvml() {
        library = NativeLibrary.getInstance(FILE);
        file = new LibraryFile(library.getFunction("nvmlShutdown"));
    }

    LibraryFile file() {
        return file;
    }

    XidEvents xids() {
        return xids;
    }

    /** Gives the function's {@link ReturnCode}, which is FUNCTION_NOT_FOUND if this library lacks it. */
    int call(String function, Object... arguments) {
        return functions
                .computeIfAbsent(function, this::lookUp)
                .map(found -> found.invokeInt(arguments))
                .orElse(ReturnCode.FUNCTION_NOT_FOUND);
    }

    /** Calls the first of a function's versions that this library has. */
    int callFirst(List<String> versions, Object... arguments) {
        int code = ReturnCode.FUNCTION_NOT_FOUND;
        for (Iterator<String> next = versions.iterator(); next.hasNext() && code == ReturnCode.FUNCTION_NOT_FOUND; ) {
            code = call(next.next(), arguments);
        }
        return code;
    }

    /** Calls a function whose last two parameters are a text buffer and its size. */
    String text(String attempt, String function, Object... leading) throws DriverException {
        byte[] buffer = new byte[TEXT_BYTES];
        Object[] arguments =
                Stream.concat(Stream.of(leading), Stream.of(buffer, TEXT_BYTES)).toArray();
        ReturnCode.require(call(function, arguments), attempt);
        return Native.toString(buffer, UTF_8.name());
    }

    private Optional<Function> lookUp(String function) {
        try {
            return Optional.of(library.getFunction(function));
        } catch (UnsatisfiedLinkError absent) {
            return Optional.empty();
        }
    }

    /** Only for a library in which no call is under way. */
    void unload() {
        library.close();
    }
}
