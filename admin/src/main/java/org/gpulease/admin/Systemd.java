package org.gpulease.admin;

import com.sun.jna.NativeLibrary;

/** The service manager, which holds pbs_mom back until the daemon is ready. */
final class Systemd {
    private Systemd() {}

    static void ready() {
        if (System.getenv("NOTIFY_SOCKET") != null) {
            NativeLibrary.getInstance("libsystemd.so.0")
                    .getFunction("sd_notify")
                    .invokeInt(new Object[] {0, "READY=1"});
        }
    }
}
