package org.gpulease.gpufile;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** Tells which of a file's names is this host's. */
public final class ThisHost {
    /** Pairs of {@code KERNELNAME=ALIAS}. Unlike a single name, they stay right when MPI copies them to all hosts. */
    static final String ALIASES = "GPULEASE_HOST_ALIASES";

    private ThisHost() {}

    /** Never $HOSTNAME, which launchers copy from the first host. */
    public static String kernelName() {
        try (InputStream in = new FileInputStream("/proc/sys/kernel/hostname")) {
            return new String(in.readAllBytes(), UTF_8).strip();
        } catch (IOException e) {
            throw new GpuFileException("cannot read " + e.getMessage() + "; mount /proc");
        }
    }

    /** The names that this host may go by, the most telling first. */
    public static List<String> names(String kernelName, Map<String, String> environment) {
        List<String> names = new ArrayList<>();
        for (String pair : environment.getOrDefault(ALIASES, "").split(",", -1)) {
            String[] sides = pair.split("=", -1);
            if (sides.length == 2) {
                if (!find(List.of(sides[0].strip()), List.of(kernelName)).isEmpty()) {
                    names.add(sides[1].strip());
                }
            } else if (!pair.isBlank()) {
                throw new GpuFileException("'" + pair + "' in " + ALIASES + " is not of the form HOST=ALIAS;"
                        + " write, for instance, n1=n1-ib,n2=n2-ib");
            }
        }
        names.add(kernelName);
        names.add("localhost");
        return names;
    }

    /** The listed hosts that the first fitting name stands for: one of that very name, or all with its short name. */
    public static List<String> find(List<String> names, Collection<String> listed) {
        for (String name : names) {
            List<String> alike = new ArrayList<>();
            for (String host : listed) {
                if (host.equalsIgnoreCase(name)) {
                    return List.of(host);
                } else if (shortName(host).equalsIgnoreCase(shortName(name))) {
                    alike.add(host);
                }
            }
            if (!alike.isEmpty()) {
                return alike;
            }
        }
        return List.of();
    }

    /** An address has no short form: 10.0.0.1 is not 10.0.0.2. */
    private static String shortName(String name) {
        int dot = name.indexOf('.');
        return dot < 0 || Character.isDigit(name.charAt(name.lastIndexOf('.') + (name.endsWith(".") ? 0 : 1)))
                ? name
                : name.substring(0, dot);
    }
}
