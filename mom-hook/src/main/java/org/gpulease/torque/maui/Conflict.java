package org.gpulease.torque.maui;

import org.gpulease.api.Text;

/**
 * A site's setting that goes badly with counting GPUs as disk.
 *
 * @param setting the setting and where it is
 * @param isGrave whether jobs then start wrongly or not at all, rather than in another order or with an inconvenience
 */
public record Conflict(String setting, String effect, String remedy, boolean isGrave) {
    @Override
    public String toString() {
        return Text.printable(setting + ": " + effect + "; " + remedy);
    }
}
