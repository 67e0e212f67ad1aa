# With no Tenant and no Validator both configurations exist, and have no entries. Their
# annotations tell commands the gateway's settings and address. The label guard is there from the
# start.
#
# show: entries guard
