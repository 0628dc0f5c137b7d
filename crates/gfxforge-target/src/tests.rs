use crate::{CudaArch, Processor, TargetId, parse_list};

fn id(text: &str) -> TargetId {
    text.parse().unwrap()
}

#[test]
fn lists_take_any_separator_and_case_and_print_canonically() {
    let targets = parse_list(["GFX90A:xnack-:SRAMECC+, cpu;SM_90a  gfx11-generic", "cpu"]).unwrap();
    let printed: Vec<_> = targets.iter().map(ToString::to_string).collect();
    assert_eq!(printed, ["gfx90a:sramecc+:xnack-", "cpu", "sm_90a", "gfx11-generic"]);
    assert!(parse_list([" ,"]).is_err());
}

#[test]
fn a_typo_gets_the_nearest_valid_name() {
    for (typo, nearest) in [
        ("gfx9Oa", "gfx90a"),
        ("gfx09a", "gfx90a"),
        ("90a", "gfx90a"),
        ("gfx90a-xnack+", "gfx90a:xnack+"),
        ("gfx90a:xnak+", "gfx90a:xnack+"),
        ("gfx90a:xnack", "gfx90a:xnack-"),
        ("gfx1030:xnack-", "gfx1030"),
        ("sm90", "sm_90"),
        ("cpus", "cpu"),
    ] {
        assert_eq!(parse_list([typo]).unwrap_err().suggestion.as_deref(), Some(nearest), "{typo}");
    }
    assert!(parse_list(["gfx90a:xnack+:xnack-"]).is_err());
}

#[test]
fn code_runs_where_processor_and_stated_features_fit() {
    for (code, device, runs) in [
        ("gfx90a", "gfx90a:xnack+", true),
        ("gfx90a:xnack-", "gfx90a:xnack+", false),
        ("gfx90a:sramecc-", "gfx90a:sramecc+:xnack-", false),
        ("gfx11-generic", "gfx1151", true),
        ("gfx1151", "gfx11-generic", false),
        ("gfx9-generic", "gfx908", false),
        ("gfx1030", "gfx1031", false),
    ] {
        assert_eq!(id(code).runs_on(id(device)), runs, "{code} on {device}");
    }
    assert_eq!(id("gfx90a").modes()[0], id("gfx90a:sramecc+:xnack-"));
    assert_eq!(id("gfx1030").modes(), [id("gfx1030")]);
    assert!(!id("gfx90a").can_share_bundle_with(id("gfx90a:xnack+")));
}

#[test]
fn cubins_stay_within_a_major_version_and_ptx_goes_forward() {
    let arch = |text: &str| text.parse::<CudaArch>().unwrap();
    assert!(arch("80").runs_on(arch("86")) && !arch("86").runs_on(arch("80")));
    assert!(!arch("80").runs_on(arch("90")) && arch("80").ptx_runs_on(arch("90")));
    assert!(arch("90a").runs_on(arch("90")) && !arch("90a").ptx_runs_on(arch("100")));
}

#[test]
fn kernel_and_elf_numbers_name_processors() {
    let kfd = |version| Processor::from_kfd_version(version).map(Processor::name);
    assert_eq!([kfd(90010), kfd(110501), kfd(0)], [Some("gfx90a"), Some("gfx1151"), None]);
    assert!(Processor::all().all(|p| Processor::from_machine(p.machine()) == Some(p)));
}
