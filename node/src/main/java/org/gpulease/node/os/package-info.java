/** The system calls that the JDK lacks, for any thread. They are all in {@code Libc}. */
package org.gpulease.node.os;
