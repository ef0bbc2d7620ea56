package org.gpulease.gpufile;

/** The characters that a kind of word is made of. */
public enum Alphabet {
    DIGITS("0123456789"),
    UUID("0123456789abcdefABCDEF-"),
    HOST_NAME("0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ._-"),
    PLAIN_TEXT(HOST_NAME.allowed + " ',;=");

    private final String allowed;

    Alphabet(String allowed) {
        this.allowed = allowed;
    }

    /** Whether the word has one or more of these, and nothing else. */
    public boolean spells(String word) {
        for (int i = 0; i < word.length(); i++) {
            if (allowed.indexOf(word.charAt(i)) < 0) {
                return false;
            }
        }
        return !word.isEmpty();
    }
}
