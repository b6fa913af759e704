package dev.stoker.pool.provider;

import dev.stoker.json.Json;
import dev.stoker.model.Shell;
import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Captured;
import dev.stoker.os.Poll;
import dev.stoker.pool.AllocationLog;
import dev.stoker.pool.Launch;
import dev.stoker.pool.Provider;
import dev.stoker.pool.ProviderConfig;
import dev.stoker.pool.ProviderKind;
import dev.stoker.pool.ProviderOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** An instance for each agent, through the user's own {@code aws}. It touches only instances that carry the pool's tag. */
final class Ec2 implements Provider {
    private static final String POOL_KEY = "stoker-pool";
    private static final String TAG_KEY = "stoker-allocation";
    private static final long DEADLINE = 2 * Units.MINUTE;

    /** EC2's listings are only eventually consistent. */
    private static final long LAG = 5 * Units.MINUTE;

    private static final int USER_DATA_BYTES = 16_384;
    private static final int TRIES = 3;

    /** What the aws command exits with for a wrong option, and for a missing region or credentials. */
    private static final Set<Integer> NOT_SENT = Set.of(2, 252, 253);

    private static final Pattern ERROR = Pattern.compile("An error occurred \\(([\\w.]+)\\)");
    private static final Pattern UNSURE =
            Pattern.compile("Internal.*|ServerInternal|.*Unavailable|IdempotentParameterMismatch|5\\d\\d");
    private static final Pattern PASSING = Pattern.compile(
            ".*Capacity.*|.*Exceeded|Insufficient.*|SpotMaxPriceTooLow|Throttling.*|PendingVerification");

    private final Config options;
    private final Tool aws;
    private final AllocationLog allocationLog;
    private final Launch launch;

    private List<Instance> known = List.of();

    /**
     * What the user says about the instances.
     *
     * @param template the launch template's name or id, perhaps with a colon and a version
     * @param user who runs the agent on an instance; empty for root
     * @param words options for {@code aws}, such as a profile
     */
    record Config(String template, Market market, String user, List<String> words) implements ProviderConfig {
        private static final ProviderOption TEMPLATE = ProviderOption.of(
                "--launch-template", "NAME", "the launch template, as NAME or ID, with :VERSION if need be.");
        private static final ProviderOption SPOT =
                new ProviderOption("--spot", ProviderOption.Form.SWITCH, "", "uses spot instances.");
        private static final ProviderOption RUN_AS = ProviderOption.of(
                "--run-as", "USER", "who runs the agent. Default: root, or your uid for a shared directory.");
        private static final ProviderOption AWS =
                ProviderOption.foreign("--aws", "options for aws, like '--profile lab --region eu-west-1'.");

        static final ProviderKind KIND = new ProviderKind(
                "ec2",
                "Instance",
                List.of(ProviderOption.GPUS_PER_AGENT, ProviderOption.START_WITHIN, TEMPLATE, SPOT, RUN_AS, AWS),
                given -> new Config(
                        given.text(TEMPLATE),
                        given.find(SPOT).isPresent() ? Market.SPOT : Market.ON_DEMAND,
                        given.text(RUN_AS),
                        SbatchOptions.split("aws", given.text(AWS))),
                json -> new Config(
                        json.string("template"),
                        json.flag("spot") ? Market.SPOT : Market.ON_DEMAND,
                        json.string("user"),
                        json.strings("options")));

        Config {
            if (template.isBlank()) {
                throw new UsageException("a pool of the kind ec2 needs --launch-template");
            }
        }

        @Override
        public ProviderKind kind() {
            return KIND;
        }

        @Override
        public Json json() {
            return new Json()
                    .put("template", template)
                    .put("spot", market == Market.SPOT)
                    .put("user", user)
                    .put("options", words);
        }

        @Override
        public Provider open(Context context, Launch launch) {
            return new Ec2(this, context, launch);
        }

        @Override
        public String place(Map<String, String> environment) {
            return templateId(this, environment);
        }

        @Override
        public int usualAgents() {
            throw new UsageException("instances cost money, so a pool of the kind ec2 needs --max-agents");
        }

        @Override
        public long usualCutOff() {
            return PAID_CUT_OFF;
        }

        @Override
        public ProviderConfig runningAs(String other) {
            return user.isEmpty() ? new Config(template, market, other, words) : this;
        }

        private String name() {
            return template.replaceFirst(":.*", "");
        }

        private boolean isId() {
            return name().matches("lt-\\p{XDigit}{8,}");
        }
    }

    enum Market {
        ON_DEMAND,
        SPOT
    }

    private record Instance(String id, String tag, String state, String reason) {
        boolean isTerminated() {
            return state.equals("terminated");
        }
    }

    private Ec2(Config options, ProviderConfig.Context context, Launch launch) {
        this.options = options;
        this.launch = launch;
        allocationLog = context.allocationLog();
        aws = aws(options, context.environment());
    }

    /** The template's id, which also identifies the account and the region. */
    private static String templateId(Config options, Map<String, String> environment) {
        try {
            String by = options.isId() ? "--launch-template-ids=" : "--launch-template-names=";
            return ask(aws(options, environment), "describe-launch-templates", by + options.name())
                    .objects("LaunchTemplates", template -> template.string("LaunchTemplateId"))
                    .stream()
                    .findFirst()
                    .orElseThrow(() -> new StorageException("there is none in this account and region"));
        } catch (StorageException | Json.MalformedException e) {
            throw new UsageException(
                    "cannot use the launch template " + Shell.quote(options.name()) + ": " + e.getMessage(), e);
        }
    }

    @Override
    public void check() {
        if (StartupScript.of(launch, Integer.MAX_VALUE, options.user).length() > USER_DATA_BYTES) {
            throw new UsageException(
                    "--setup is too long for EC2's 16 KiB of user data; let it run a script of the image");
        }
    }

    /** The tag is the client token, so a request whose answer was lost can be repeated without a second instance. */
    @Override
    public Start start(String tag, int number) {
        List<String> request = launchRequest(tag, number);
        String why = "";
        for (int tries = 0; tries < TRIES; tries++) {
            Poll.pause(tries * Units.SECOND);
            Captured result = aws.run(request, DEADLINE);
            if (result.succeeded()) {
                return new Start.Accepted();
            }
            why = result.complaint();
            Matcher error = ERROR.matcher(result.stderr());
            String code = error.find() ? error.group(1) : "";
            boolean answered = code.isEmpty()
                    ? NOT_SENT.contains(result.code())
                    : !UNSURE.matcher(code).matches();
            // A refusal is final only on the first try, since an earlier try may have made an instance.
            if (answered && tries == 0) {
                return PASSING.matcher(code).matches() ? new Start.Later(why) : new Start.Refused(why);
            }
        }
        return new Start.Unknown(why);
    }

    @Override
    public List<Allocation> list() {
        known = describe();

        return known.stream()
                .filter(instance -> !instance.isTerminated())
                .map(instance ->
                        new Allocation(instance.tag, instance.id, instance.state.equals("pending"), instance.state, ""))
                .toList();
    }

    @Override
    public boolean stop(String tag, boolean onlyIfPending) {
        try {
            boolean isKnown = known.stream().anyMatch(instance -> instance.tag.equals(tag));
            return (onlyIfPending && !allocationLog.isWithdrawn(allocationLog.number(tag)))
                    || terminate((isKnown ? known : describe()).stream().filter(instance -> instance.tag.equals(tag)));
        } catch (StorageException e) {
            return false;
        }
    }

    /** Terminates stopped instances. They would never end themselves, and they count towards --max-agents. */
    @Override
    public void tidy() {
        terminate(known.stream().filter(instance -> instance.state.equals("stopped")));
    }

    @Override
    public boolean outlivesAgent() {
        return true;
    }

    @Override
    public long lag(String tag) {
        return terminated(tag).isPresent() ? 0 : LAG;
    }

    @Override
    public boolean wasTakenAway(String tag) {
        return terminated(tag)
                .filter(instance -> instance.reason.startsWith("Server.Spot"))
                .isPresent();
    }

    /** EC2 lists a terminated instance for about an hour, and then not at all. */
    @Override
    public boolean provesDeath(String tag, boolean silent) {
        return silent || terminated(tag).isPresent();
    }

    @Override
    public String log(String tag) {
        try {
            return terminated(tag)
                    .map(instance -> ask(aws, "get-console-output", "--instance-id=" + instance.id)
                            .optionalString("Output"))
                    .orElse("");
        } catch (StorageException | Json.MalformedException e) {
            return "";
        }
    }

    private List<String> launchRequest(String tag, int number) {
        Json template = new Json().put(options.isId() ? "LaunchTemplateId" : "LaunchTemplateName", options.name());
        if (options.template.contains(":")) {
            template.put("Version", options.template.replaceFirst("[^:]*:", ""));
        }
        List<String> request = new ArrayList<>(List.of(
                "ec2",
                "run-instances",
                "--launch-template",
                template.toString(),
                "--count",
                "1",
                "--client-token",
                tag,
                "--instance-initiated-shutdown-behavior",
                "terminate",
                "--tag-specifications",
                "ResourceType=instance,Tags=[{Key=%s,Value=%s},{Key=%s,Value=%s}]"
                        .formatted(POOL_KEY, allocationLog.pool(), TAG_KEY, tag),
                "--user-data",
                StartupScript.of(launch, number, options.user)));
        if (options.market == Market.SPOT) {
            request.add("--instance-market-options");
            request.add(
                    "MarketType=spot,SpotOptions={SpotInstanceType=one-time,InstanceInterruptionBehavior=terminate}");
        }
        return request;
    }

    private List<Instance> describe() {
        try {
            return ask(aws, "describe-instances", "--filters=Name=tag:" + POOL_KEY + ",Values=" + allocationLog.pool())
                    .objects("Reservations", reservation -> reservation.objects("Instances", Ec2::instance))
                    .stream()
                    .flatMap(List::stream)
                    .filter(instance -> allocationLog.isOwn(instance.tag))
                    .sorted(Comparator.comparingInt(instance -> allocationLog.number(instance.tag)))
                    .toList();
        } catch (Json.MalformedException e) {
            throw new StorageException("the list of instances is not as expected: " + e.getMessage(), e);
        }
    }

    private static Instance instance(Json json) {
        List<Json> labels = json.has("Tags") ? json.objects("Tags", label -> label) : List.of();
        String tag = labels.stream()
                .filter(label -> TAG_KEY.equals(label.get("Key")))
                .map(label -> label.string("Value"))
                .findFirst()
                .orElse("");
        String reason = json.has("StateReason")
                ? String.valueOf(json.object("StateReason").get("Code"))
                : "";
        return new Instance(json.string("InstanceId"), tag, json.object("State").string("Name"), reason);
    }

    private boolean terminate(Stream<Instance> instances) {
        List<String> ids = instances
                .filter(instance -> !instance.isTerminated() && !instance.state.equals("shutting-down"))
                .map(Instance::id)
                .toList();
        return ids.isEmpty()
                || aws.run(
                                Stream.concat(Stream.of("ec2", "terminate-instances", "--instance-ids"), ids.stream())
                                        .toList(),
                                DEADLINE)
                        .succeeded();
    }

    private Optional<Instance> terminated(String tag) {
        List<Instance> tagged =
                known.stream().filter(instance -> instance.tag.equals(tag)).toList();
        return tagged.stream().allMatch(Instance::isTerminated)
                ? tagged.stream().findFirst()
                : Optional.empty();
    }

    private static Json ask(Tool aws, String action, String option) {
        Captured result = aws.run(List.of("ec2", action, option, "--output=json"), DEADLINE);
        if (!result.succeeded()) {
            throw new StorageException(result.complaint());
        }
        return Json.parse(result.text());
    }

    private static Tool aws(Config options, Map<String, String> environment) {
        Map<String, String> unattended = new LinkedHashMap<>(environment);
        unattended.putAll(Map.of("AWS_PAGER", "", "AWS_CLI_AUTO_PROMPT", "off"));
        return new Tool("aws", options.words, unattended);
    }
}
