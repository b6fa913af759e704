package dev.stoker.device;

import dev.stoker.model.Units;
import dev.stoker.os.Disk;
import java.nio.file.Path;
import java.util.List;

/** A sysfs tree with AMD cards, whose first compute node is the CPU. */
record AmdRig(Path sys) implements Rig {
    private static final long NO_SUCH_PID = 5_000_000;

    AmdRig {
        Rig.write(sys.resolve("class/kfd/kfd/topology/nodes/0/properties"), "cpu_cores_count 64\nsimd_count 0");
    }

    Path card(int index) {
        return sys.resolve("class/drm/renderD" + (128 + index) + "/device");
    }

    void setUniqueId(int index, String id) {
        Rig.write(
                node(index).resolve("properties"),
                "simd_count 1216\nlocation_id %d\ndomain 0\ndrm_render_minor %d\nunique_id %s"
                        .formatted(256 * (index + 1), 128 + index, id));
    }

    @Override
    public void addCard(int index, String model, long mebibytes) {
        setUniqueId(index, Integer.toString(7000 + index));
        Rig.write(node(index).resolve("gpu_id"), gpuId(index));
        Rig.write(card(index).resolve("product_name"), model);
        Rig.write(card(index).resolve("mem_info_vram_total"), mebibytes * Units.MIB);
        setReadings(index, 0, 0, 30, 50);
    }

    @Override
    public void setReadings(int index, long usedMebibytes, long percent, long celsius, long watts) {
        Rig.write(card(index).resolve("mem_info_vram_used"), usedMebibytes * Units.MIB);
        Rig.write(card(index).resolve("gpu_busy_percent"), percent);
        Rig.write(card(index).resolve("hwmon/hwmon3/temp1_input"), celsius * 1000);
        Rig.write(card(index).resolve("hwmon/hwmon3/power1_average"), watts * 1_000_000);
    }

    @Override
    public void makeReadingsUnknown(int index) {
        List.of("mem_info_vram_used", "gpu_busy_percent", "hwmon")
                .forEach(name -> Disk.removeTree(card(index).resolve(name)));
    }

    @Override
    public void addProcess(int index, long pid, long mebibytes) {
        Rig.write(sys.resolve("class/kfd/kfd/proc/" + pid + "/vram_" + gpuId(index)), mebibytes * Units.MIB);
    }

    @Override
    public void addForeignProcess(int index, long mebibytes) {
        addProcess(index, NO_SUCH_PID, mebibytes);
    }

    @Override
    public void lose(int index) {
        Disk.removeTree(card(index).getParent());
    }

    private Path node(int index) {
        return sys.resolve("class/kfd/kfd/topology/nodes/" + (index + 1));
    }

    private static int gpuId(int index) {
        return 40_000 + index;
    }
}
