package dev.stoker.device;

import static dev.stoker.model.Units.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.json.Json;
import dev.stoker.model.Device;
import dev.stoker.model.Inventory;
import dev.stoker.model.Reading;
import dev.stoker.os.Machine;
import dev.stoker.os.Marks;
import dev.stoker.os.Processes;
import dev.stoker.os.Self;
import dev.stoker.os.Spawn;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What every vendor's reader must do. Each test starts with two idle cards. */
abstract class ReaderContract<R extends Rig> {
    @TempDir
    Path folder;

    R rig;

    abstract R newRig();

    abstract DeviceReader reader();

    @BeforeEach
    void addTwoCards() {
        rig = newRig();
        rig.addCard(0, "Big 80GB", 81_920);
        rig.addCard(1, "Small, rev. 2", 24_576);
    }

    static Reading reading(Inventory inventory, int position) {
        return inventory.reading(inventory.devices().get(position).key());
    }

    @Test
    void listsCardsWithTheirModelsAndUuids() {
        Inventory inventory = reader().read();

        assertThat(inventory.hasDriver()).isTrue();
        assertThat(inventory.hasFault()).isFalse();
        assertThat(inventory.devices()).extracting(Device::model).containsExactly("Big 80GB", "Small, rev. 2");
        assertThat(inventory.devices())
                .extracting(Device::key)
                .doesNotHaveDuplicates()
                .allMatch(key -> key.startsWith("GPU-"));
    }

    @Test
    void ordersMoreThanTenCardsByNumber() {
        IntStream.range(0, 12).forEach(index -> rig.addCard(index, "Card " + index, 1024));

        assertThat(reader().read().devices())
                .extracting(device -> device.id() + " " + device.model())
                .isEqualTo(
                        IntStream.range(0, 12).mapToObj(i -> i + " Card " + i).toList());
    }

    @Test
    void readsBytesPercentDegreesAndMilliwatts() {
        rig.setReadings(0, 20_000, 87, 59, 631);

        assertThat(reading(reader().read(), 0))
                .isEqualTo(new Reading(
                        new Reading.Memory(81_920 * MIB, 20_000 * MIB, 61_920 * MIB),
                        87L,
                        59L,
                        631_000L,
                        List.of(),
                        null));
    }

    @Test
    void readingsChangeAndDevicesStay() {
        DeviceReader reader = reader();
        Inventory before = reader.read();
        rig.setReadings(1, 100, 40, 50, 60);
        Inventory after = reader.read();

        assertThat(reading(before, 1).utilisation()).isZero();
        assertThat(reading(after, 1).utilisation()).isEqualTo(40);
        assertThat(reading(after, 0)).isEqualTo(reading(before, 0));
        assertThat(after.devices()).isEqualTo(before.devices());
    }

    @Test
    void unknownIsNeitherZeroNorAFault() {
        rig.makeReadingsUnknown(0);
        Inventory inventory = reader().read();

        assertThat(reading(inventory, 0)).isEqualTo(Reading.UNKNOWN);
        assertThat(reading(inventory, 1).memory()).isNotNull();
    }

    @Test
    void aProcessIsListedOnItsCardWithItsOwnerAndMark() {
        long mark = Marks.fresh();
        int pid = Marks.spawn(new Spawn(List.of("/bin/sleep", "600"), Map.of()), mark);
        try {
            rig.addProcess(1, pid, 5000);
            Inventory inventory = reader().read();

            assertThat(reading(inventory, 0).processes()).isEmpty();
            assertThat(reading(inventory, 1).processes())
                    .containsExactly(
                            new Reading.GpuProcess(pid, 5000 * MIB, mark, Machine.userName(Self.uid()), "sleep"));
        } finally {
            Processes.signal(pid, Processes.KILL);
            Processes.await(pid);
        }
    }

    @Test
    void aPidFromOutsideTheContainerHasNoOwnerAndNoMark() {
        rig.addForeignProcess(0, 700);

        assertThat(reading(reader().read(), 0).processes()).singleElement().satisfies(process -> {
            assertThat(process.memory()).isEqualTo(700 * MIB);
            assertThat(process.user()).isNull();
            assertThat(process.mark()).isEqualTo(Marks.NONE);
        });
    }

    @Test
    void aLostCardKeepsItsKeyAndTheOthersGoOn() {
        DeviceReader reader = reader();
        Inventory before = reader.read();
        rig.lose(0);
        Inventory after = reader.read();

        assertThat(after.devices())
                .extracting(Device::key)
                .isEqualTo(before.devices().stream().map(Device::key).toList());
        assertThat(reading(after, 0).fault()).isNotBlank();
        assertThat(reading(after, 0).memory()).isNull();
        assertThat(reading(after, 1)).isEqualTo(reading(before, 1));
    }

    @Test
    void aCardLostFromTheStartShiftsNoIds() {
        rig.lose(0);
        Inventory inventory = reader().read();

        assertThat(inventory.devices()).extracting(Device::id).containsExactly("0", "1");
        assertThat(reading(inventory, 0).fault()).isNotBlank();
        assertThat(reading(inventory, 1).fault()).isNull();
    }

    @Test
    void theInventorySurvivesTheWayFromTheProbe() {
        rig.addCard(2, "Third", 1024);
        rig.addProcess(0, Self.pid(), 10);
        rig.makeReadingsUnknown(1);
        rig.lose(2);
        Inventory inventory = reader().read();

        assertThat(InventoryJson.inventory(
                        Json.parse(InventoryJson.of(inventory).toString())))
                .isEqualTo(inventory);
    }
}
