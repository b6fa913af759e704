/** Runs tasks in the image of {@code --image}, through Apptainer, Podman or Docker. */
package dev.stoker.container;
