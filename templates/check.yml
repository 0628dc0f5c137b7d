spec:
  component: [sha]
  inputs:
    project:
      description: The path of this project on your GitLab, such as tools/gfxforge
    paths:
      description: What to check, with one path or pattern on each line
    command:
      description: verify, for one install; or audit, for each member of a collection
      default: verify
    target:
      description: The GPUs that it must serve, such as gfx90a,gfx1030
      default: ""
    assume:
      description: Libraries that the user's machine is to supply, such as rocm
      default: ""
    require:
      description: For verify, symbols that must be exported, such as gemm@6.4
      default: ""
    waivers:
      description: A file of accepted findings
      default: ""
    arguments:
      description: More options, with quotes as in a shell; nothing is expanded
      default: ""
    reports:
      description: The folder for the reports
      default: gfxforge-report
    program:
      description: A gfxforge to run, in place of one built from this revision
      default: ""
    name:
      description: The job's name
      default: gfxforge-check
    stage:
      description: The job's stage; it gets the artifacts of earlier ones
      default: test
    image:
      description: An image with bash and git, and with Cargo unless `program` is given
      default: rust:1.95-bookworm
---
"$[[ inputs.name ]]":
  stage: $[[ inputs.stage ]]
  image: $[[ inputs.image ]]
  # Inputs reach the script only as variables that GitLab does not expand, and so stay text.
  variables:
    GFXFORGE_CHECK_PROJECT: { value: "$[[ inputs.project ]]", expand: false }
    GFXFORGE_CHECK_PATHS: { value: "$[[ inputs.paths ]]", expand: false }
    GFXFORGE_CHECK_COMMAND: { value: "$[[ inputs.command ]]", expand: false }
    GFXFORGE_CHECK_TARGET: { value: "$[[ inputs.target ]]", expand: false }
    GFXFORGE_CHECK_ASSUME: { value: "$[[ inputs.assume ]]", expand: false }
    GFXFORGE_CHECK_REQUIRE: { value: "$[[ inputs.require ]]", expand: false }
    GFXFORGE_CHECK_WAIVERS: { value: "$[[ inputs.waivers ]]", expand: false }
    GFXFORGE_CHECK_ARGUMENTS: { value: "$[[ inputs.arguments ]]", expand: false }
    GFXFORGE_CHECK_REPORTS: { value: "$[[ inputs.reports ]]", expand: false }
    GFXFORGE_CHECK_PROGRAM: { value: "$[[ inputs.program ]]", expand: false }
    GFXFORGE_CHECK_COMMIT: $[[ component.sha ]]
  # The pipeline's defaults are meant for its own image.
  inherit:
    default: [tags, interruptible, retry]
  cache:
    key: gfxforge-check-$[[ component.sha ]]-$CI_RUNNER_ID
    when: always
    paths: [.gfxforge-check]
  script:
    # A component brings no file but this one, so the job fetches the rest of its commit.
    - |
      source=$(mktemp -d)
      git -C "$source" init --quiet
      git -C "$source" -c credential.helper= \
        -c credential.helper='!f() { echo username=gitlab-ci-token; echo "password=$CI_JOB_TOKEN"; }; f' \
        fetch --quiet --depth=1 -- "$CI_SERVER_URL/$GFXFORGE_CHECK_PROJECT.git" "$GFXFORGE_CHECK_COMMIT"
      git -C "$source" checkout --quiet FETCH_HEAD
    - |
      export GFXFORGE_CHECK_HOME="$PWD/.gfxforge-check/$GFXFORGE_CHECK_COMMIT"
      export GFXFORGE_CHECK_ARGUMENTS="--exclude=.gfxforge-check $GFXFORGE_CHECK_ARGUMENTS"
      bash "$source/.ci/check.sh"
  artifacts:
    when: always
    paths: ["$[[ inputs.reports ]]/"]
    reports:
      junit: $[[ inputs.reports ]]/report.xml
