/**
 * gpulease-gate, which runs on Torque's head and rewrites waiting GPU jobs so that Maui can count them. It is one loop
 * on one thread. Start with {@code Gate}, then {@code JobRewriter}.
 */
package org.gpulease.gate;
