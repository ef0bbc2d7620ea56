/**
 * {@code gpuleased doctor}, and the checks that belong to no batch system. Each runs on a thread of its own. Start with
 * {@code HostChecks}.
 */
package org.gpulease.admin.doctor;
