/**
 * HTCondor's part in {@code gpuleased setup} and {@code gpuleased generate}, which have one thread. Start with {@code
 * CondorSetup}.
 */
package org.gpulease.htcondor.setup;
