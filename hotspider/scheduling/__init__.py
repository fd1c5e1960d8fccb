"""Who fetches what, and when: leases, hosts, selection and the revisit policy."""
