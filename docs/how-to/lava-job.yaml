# Checked against LAVA's schema, and not yet tried in a lab.
# Take the device type and the deploy and boot actions from a job that your lab already runs.
job_name: armbench mobilenet
device_type: rk3399-rock-pi-4b
visibility: personal
timeouts:
  job:
    minutes: 60

actions:
  - deploy:
      to: tftp
      kernel:
        url: https://files.example.org/Image
        type: image
      dtb:
        url: https://files.example.org/board.dtb
      nfsrootfs:
        url: https://files.example.org/rootfs.tar.gz
        compression: gz

  - boot:
      method: u-boot
      commands: nfs
      prompts: ["root@.*#"]

  - test:
      timeout:
        minutes: 30
      definitions:
        - name: armbench
          from: inline
          path: inline/armbench.yaml
          lava-signal: kmsg
          repository:
            metadata:
              format: Lava-Test Test Definition 1.0
              name: armbench
            run:
              steps:
                # The archive holds armbench, and armcl/build/ from a cross-compilation.
                - wget -O - https://files.example.org/payload.tar.gz | tar -xz
                - ./armbench instance add armcl --prebuilt armcl
                - ./armbench benchmark armcl-graph --env GRAPH=mobilenet || true
                # Through the kernel's log, a line at a time, so that no kernel message splits a signal.
                - ./armbench results export latest --to lava -o signals.txt
                - while read -r line; do echo "<0>$line" > /dev/kmsg; done < signals.txt
