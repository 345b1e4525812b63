include: "workflow/rules/regmill.smk"


rule all:
    input:
        rules.publish.output,
