use crate::{CudaArch, HipRelease, Processor, TargetId, parse_list};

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
fn a_typo_gets_the_valid_spelling() {
    for (typo, nearest) in [
        ("gfx9Oa", "gfx90a"),
        ("gfx09a", "gfx90a"),
        ("90a", "gfx90a"),
        ("gfx90a-xnack+", "gfx90a:xnack+"),
        ("gfx90a:xnak+", "gfx90a:xnack+"),
        ("gfx90a:xnack", "gfx90a:xnack-"),
        ("gfx1030:xnack-", "gfx1030"),
        ("gxf1100", "gfx1100"),
        ("gfx11_generic", "gfx11-generic"),
        ("10.3.0", "gfx1030"),
        ("compute_9.0", "sm_90"),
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

fn printed(list: &str) -> String {
    parse_list([list]).unwrap().iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_hint_is_never_another_gpu() {
    for text in ["gfx1104", "gfx1130", "gfx90", "gfx943", "gfx1400", "sm_91", "MI999", "rx900", "é"]
    {
        assert_eq!(parse_list([text]).unwrap_err().suggestion, None, "{text}");
    }
    assert!(parse_list(["gfx943"]).unwrap_err().problem.ends_with("gfx940, gfx941, gfx942"));
    let hint = |text: &str| text.parse::<TargetId>().unwrap_err().suggestion.unwrap();
    assert_eq!(hint("gfx120X-all"), "gfx1200,gfx1201");
    assert_eq!(hint("MI300X"), "gfx942");
}

#[test]
fn families_and_products_stand_for_their_gpus() {
    for (list, gpus) in [
        ("gfx110X-all", "gfx1100 gfx1101 gfx1102 gfx1103"),
        ("gfx110X-dgpu", "gfx1100 gfx1101 gfx1102"),
        ("gfx94X-dcgpu gfx950-dcgpu", "gfx942 gfx950"),
        ("gfx90X-dcgpu", "gfx906 gfx908 gfx90a"),
        ("gfx115x", "gfx1150 gfx1151 gfx1152 gfx1153"),
        ("dcgpu-all", "gfx908 gfx90a gfx942 gfx950 gfx1250"),
        ("MI250X:xnack+ mi100", "gfx90a:xnack+ gfx908"),
        ("AMD Radeon RX 7900 XTX, Instinct MI300A;7800XT", "gfx1100 gfx942 gfx1101"),
    ] {
        assert_eq!(printed(list), gpus);
    }
    assert!(parse_list(["gfx94X-igpu"]).is_err());
}

#[test]
fn each_generic_family_agrees_with_its_members() {
    for generic in Processor::all().filter(|p| p.is_generic()) {
        let members: Vec<_> = generic.members().collect();
        assert!(!members.is_empty(), "{generic}");
        assert!(members.iter().all(|gpu| gpu.architecture() == generic.architecture()));
    }
    assert!(id("gfx12-5-generic").runs_on(id("gfx1250")));
    assert!(!id("gfx11-generic").runs_on(id("gfx1170")));
}

#[test]
fn an_override_names_a_gpu_by_three_numbers() {
    let gpu = |value| Processor::from_override(value).map(Processor::name);
    assert_eq!([gpu("10.3.0"), gpu("9.0.10")], [Some("gfx1030"), Some("gfx90a")]);
    assert_eq!([gpu("10.3"), gpu("gfx1030"), gpu("10.3.0 "), gpu("")], [None; 4]);
}

#[test]
fn a_soname_limits_the_gpus_and_formats_that_can_load() {
    let last = HipRelease::last_with_soname(5).unwrap();
    assert!(id("gfx942").processor.first_hip_release() <= last);
    assert!(id("gfx1201").processor.first_hip_release() > last);
    assert!(HipRelease::for_code_object(6) > last && HipRelease::for_compression(2) > last);
    assert_eq!([HipRelease::new(5, 2), last].map(HipRelease::newest_code_object), [4, 5]);
    assert_eq!(HipRelease::last_with_soname(7), None);
}
